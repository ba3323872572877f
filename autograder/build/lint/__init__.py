"""The faults that stop a build, and the slips that it only reports."""
