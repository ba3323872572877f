"""Checks of data sets and of their splits."""
