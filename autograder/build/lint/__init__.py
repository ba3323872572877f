"""Finds the faults that stop a build, and the lesser mistakes that it only reports."""
