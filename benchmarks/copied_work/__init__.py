"""Measures `autograder similar` and its peers on a class in which the copies are known."""
