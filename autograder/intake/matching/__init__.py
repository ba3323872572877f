"""Matches a student's cells to the handout's."""
