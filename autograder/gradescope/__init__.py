"""What makes autograder.zip run on Gradescope, and the results that Gradescope shows."""

from autograder.gradescope.packing import bundle_files

__all__ = ["bundle_files"]
