"""Auto-graded notebook homework for machine-learning courses."""
