"""Compiles a source notebook into a handout and a bundle, and loads bundles for grading.

`compiler.compile_source` lists the passes in order. Importing Otter takes a second, so the modules
that do are loaded only once a source is compiled.
"""

from autograder.build.builder import Built, build_assignment, build_course, build_each
from autograder.build.compiler import compile_assignment
from autograder.build.course import course_sources, find_source
from autograder.build.handout.public_copy import read_handout
from autograder.build.loading import load_assignment, read_bundle
from autograder.build.nbgrader import Imported, import_nbgrader

__all__ = [
    "Built",
    "Imported",
    "build_assignment",
    "build_course",
    "build_each",
    "compile_assignment",
    "course_sources",
    "find_source",
    "import_nbgrader",
    "load_assignment",
    "read_bundle",
    "read_handout",
]
