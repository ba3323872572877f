"""Turns an nbgrader source notebook into one of ours."""

from autograder.build.nbgrader.importer import Imported, import_nbgrader

__all__ = ["Imported", "import_nbgrader"]
