"""Fills the demo's folder with a one-assignment course, its submissions and their grades."""

import shutil
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from autograder.audit import read_answers
from autograder.build import build_assignment
from autograder.demo.sample_class import sample_class
from autograder.errors import InputError
from autograder.gradebook import FOLDER_CONTENTS, write_atomically
from autograder.grading import GradingSummary, grade
from autograder.model.assignment import Assignment

NAME = "supervised-learning"
# One sample loops for ever, and the default limit is minutes.
CELL_SECONDS = 3
# Also the sign that a folder is the demo's own.
GUIDE = "ABOUT-THIS-DEMO.txt"
GUIDE_TEXT = f"""\
`autograder demo` made this folder. Running it again overwrites nothing that you have changed in
the course or the submissions. Delete the folder to start afresh.

report.html    the class report: start here
feedback/      a page for each student
grades.csv     the scores, with more in results/
submissions/   the made-up class, each file named for what it shows
solutions/     the instructor's notebook, with its solutions and tests
assignments/   what students get
dist/          the same as a zip, and the bundle of tests

In this folder, try:

    autograder review .
    autograder audit {NAME}
"""
_CONTENTS = (*FOLDER_CONTENTS, "submissions", "solutions", "assignments", "dist", "served")


def run_demo(
    out: str | Path = "autograder-demo",
    *,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> GradingSummary:
    """Grade a sample class into `out`. `progress` is as in `grade`."""
    assignment, submissions = write_demo(Path(out))
    return grade(
        assignment, submissions, out, cell_timeout=CELL_SECONDS, sandbox="prefer", progress=progress
    )


def write_demo(out: Path, extra: Mapping[str, bytes] = {}) -> tuple[Assignment, list[Path]]:
    """Write the course, its submissions and any `extra` files, where they are missing."""
    if not (out / GUIDE).exists() and (taken := [n for n in _CONTENTS if (out / n).exists()]):
        raise InputError(
            f"{out} already has {taken[0]}, which the demo did not make. "
            "Name a new folder with --out."
        )
    _add_missing(out, {GUIDE: GUIDE_TEXT.encode()})
    assignment, files = _built_course()
    _add_missing(out, {**files, **extra})
    return assignment, [out / name for name in files if name.startswith("submissions/")]


def _built_course() -> tuple[Assignment, dict[str, bytes]]:
    """Build the course in a scratch folder, and return its assignment and files.

    A build in place would replace its earlier output, which may have been edited.
    """
    package = Path(__file__).parent
    # A wheel carries the assignment; a checkout has it in its own course.
    shipped = package / "course" / NAME
    original = shipped if shipped.is_dir() else package.parents[1] / "solutions" / NAME
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "solutions", NAME)
        folder.mkdir(parents=True)
        for path in filter(Path.is_file, original.glob("[!.]*")):
            shutil.copyfile(path, folder / path.name)
        built = build_assignment(folder / f"{NAME}.ipynb", pdfs=False)
        paths = filter(Path.is_file, Path(scratch).rglob("*"))
        files = {path.relative_to(scratch).as_posix(): path.read_bytes() for path in paths}
        listed = read_answers(folder / "answers.toml").listed
        handout = (built.student / f"{NAME}.ipynb").read_bytes()
    samples = sample_class(built.assignment, listed, handout)
    return built.assignment, files | {f"submissions/{n}": data for n, data in samples.items()}


def _add_missing(out: Path, files: dict[str, bytes]) -> None:
    for name, data in files.items():
        if not (out / name).exists():
            write_atomically(out / name, data)
