"""Finds whose work each file is."""
