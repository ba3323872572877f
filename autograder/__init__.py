"""Auto-graded notebook homework for machine-learning courses.

Each command of `autograder` is one of the functions here. They load on first use, so that
importing the package, or `autograder.checks`, costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from autograder.audit import audit_assignment as audit_assignment
    from autograder.build import build_assignment as build_assignment
    from autograder.build import build_course as build_course
    from autograder.build import import_nbgrader as import_nbgrader
    from autograder.build import load_assignment as load_assignment
    from autograder.demo import run_demo as run_demo
    from autograder.errors import AutograderError as AutograderError
    from autograder.exporting import export as export
    from autograder.gradebook import Gradebook as Gradebook
    from autograder.gradebook import Mark as Mark
    from autograder.grading import grade as grade
    from autograder.model.assignment import Assignment as Assignment
    from autograder.model.result import Result as Result
    from autograder.report import find_similar as find_similar
    from autograder.scaffold import new_assignment as new_assignment
    from autograder.selfcheck import check as check
    from autograder.serving import Course as Course
    from autograder.serving import release as release
    from autograder.version import __version__ as __version__
    from autograder.web import serve_review as serve_review
    from autograder.web.course import serve_course as serve_course

_MODULE_OF = {
    "Assignment": "model.assignment",
    "AutograderError": "errors",
    "Course": "serving",
    "Gradebook": "gradebook",
    "Mark": "gradebook",
    "Result": "model.result",
    "__version__": "version",
    "audit_assignment": "audit",
    "build_assignment": "build",
    "build_course": "build",
    "check": "selfcheck",
    "export": "exporting",
    "find_similar": "report",
    "grade": "grading",
    "import_nbgrader": "build",
    "load_assignment": "build",
    "new_assignment": "scaffold",
    "release": "serving",
    "run_demo": "demo",
    "serve_course": "web.course",
    "serve_review": "web",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'autograder' has no attribute {name!r}")
        return getattr(import_module(f"autograder.{_MODULE_OF[name]}"), name)

    def __dir__() -> list[str]:
        return sorted(_MODULE_OF)
