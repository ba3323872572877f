"""What running a notebook leaves: its output, its tracebacks and its process's state."""
