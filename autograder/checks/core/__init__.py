"""What any course needs: values, functions, bans and plots, and what other checks build on."""
