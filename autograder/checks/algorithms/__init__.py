"""Checks of algorithms that students write from scratch."""
