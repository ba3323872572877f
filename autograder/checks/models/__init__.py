"""Checks of fitted models and searches."""
