"""Checks of scores, predictions and other results of a model."""
