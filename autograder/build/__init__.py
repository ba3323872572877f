"""Source notebook to handout and bundle. The one place that calls Otter's internals.

The modules whose names begin with `otter_` know Otter's formats. Those that import Otter, which
takes a second, are loaded only once a source is compiled.
"""

from autograder.build.builder import Built, build_assignment, build_course, build_each
from autograder.build.compiler import compile_assignment
from autograder.build.course import course_sources, find_source
from autograder.build.imports import distributions
from autograder.build.loading import load_assignment, read_bundle
from autograder.build.nbgrader import Imported, import_nbgrader
from autograder.build.public_copy import read_handout

__all__ = [
    "Built",
    "Imported",
    "build_assignment",
    "build_course",
    "build_each",
    "compile_assignment",
    "course_sources",
    "distributions",
    "find_source",
    "import_nbgrader",
    "load_assignment",
    "read_bundle",
    "read_handout",
]
