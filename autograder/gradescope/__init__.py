"""Grades one submission in Gradescope's container, and writes the results that it shows."""
