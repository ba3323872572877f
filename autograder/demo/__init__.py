"""Builds the first assignment, makes up a class, and grades it."""

from autograder.demo.run import run_demo

__all__ = ["run_demo"]
