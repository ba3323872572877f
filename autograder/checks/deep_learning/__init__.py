"""Checks for PyTorch: layers, networks, training steps, evaluation and trained models."""
