"""Grades the one submission in Gradescope's container."""

import json
import os
import stat
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from autograder.build import read_bundle
from autograder.engine import Engine
from autograder.errors import InputError
from autograder.model.assignment import Assignment
from autograder.model.settings import Limits
from autograder.model.submission import Submission

# For starting up, testing what is left at the deadline, and writing the results.
SPARE_SECONDS = 45
# For the coordinator, the warm server and the judge.
GRADER_MB = 320
SOLUTION_FAILS = (
    "The solution doesn't earn full marks in this image. If a module is missing, add it under "
    "`requirements` or `files` in the source notebook. If time or memory ran out, raise them in "
    "Gradescope's settings and under [gradescope] in settings.toml. Then build and upload again."
)
OUR_FAULT = (
    "The grader itself failed, through no fault of your work. Tell your instructor, "
    "who can see the cause in the autograder's output."
)


def prepare(root: Path) -> None:
    """Check, while the image is built, that the solution earns full marks within its limits.

    This also fills the libraries' caches, which every submission would otherwise do again.
    """
    from autograder.intake import match_cells
    from autograder.model.public_view import error_lines

    keep_from_students(root)
    with _started(root) as (assignment, engine):
        cells = match_cells(assignment.solution, assignment)
        solution = Submission("solution", cells, assignment.solution_files)
        (result,) = engine.grade(assignment, [solution], count=1)
    faults = [
        f"{question.name}: {case.detail or case.message}"
        for question in result.questions
        for case in question.cases
        if case.outcome != "passed"
    ]
    if faults or result.status != "graded":
        raise SystemExit("\n".join([SOLUTION_FAILS, result.reason, *error_lines(result), *faults]))
    print("The solution earns full marks in this image.")


def grade(root: Path) -> None:
    """Grade the submission under `root` and write results.json, even if the grader fails."""
    started = time.monotonic()
    try:
        keep_from_students(root)
        results = _graded(root)
    except Exception:
        from autograder.gradescope.results import not_graded

        traceback.print_exc()
        results = not_graded(OUR_FAULT)
    results["execution_time"] = round(time.monotonic() - started)
    draft = root / "results" / "results.part"
    draft.write_text(json.dumps(results, indent=2, allow_nan=False), encoding="utf-8")
    draft.replace(draft.with_suffix(".json"))


def keep_from_students(root: Path) -> None:
    """Leave other users only the Python installation, for containers that offer no sandbox.

    That covers the tests, the results, and submission_metadata.json, which has earlier results.
    """
    # The image is built from a copy of the zip in /tmp.
    for path in (*root.iterdir(), root.parent / "tmp" / "autograder.zip"):
        if path.name != "runtime" and path.exists() and path.stat().st_uid == os.geteuid():
            path.chmod(stat.S_IMODE(path.stat().st_mode) & stat.S_IRWXU)


def within_container(assignment: Assignment) -> tuple[Assignment, float]:
    """The assignment with limits that the container can honour, and the deadline in seconds."""
    container, limits = assignment.settings.gradescope, assignment.settings.limits
    seconds = container.minutes * 60
    fitted: dict[str, Any] = {
        "memory_mb": min(limits.memory_mb, max(container.memory_mb - GRADER_MB, GRADER_MB // 2))
    }
    # On half a processor, two endless loops at the usual limits would use up the others' time.
    for name, share in (("cell_seconds", 0.15), ("test_seconds", 0.05)):
        if getattr(limits, name) == getattr(Limits(), name):
            fitted[name] = min(getattr(limits, name), seconds * share)
    limits = msgspec.structs.replace(limits, **fitted)
    settings = msgspec.structs.replace(assignment.settings, limits=limits)
    return replace(assignment, settings=settings), max(seconds - SPARE_SECONDS, seconds / 2)


@contextmanager
def _started(root: Path) -> Iterator[tuple[Assignment, Engine]]:
    assignment, deadline = within_container(read_bundle(root / "source"))
    secrets = [path for path in root.iterdir() if path.name != "runtime"]
    with Engine(
        assignment.imports,
        jobs=1,
        sandbox="user",
        secrets=secrets,
        deadline=deadline,
        pictures=False,
    ) as engine:
        yield assignment, engine


def _graded(root: Path) -> dict[str, Any]:
    with _started(root) as (assignment, engine):
        # Imported while the engine warms up.
        from autograder.gradescope.results import not_graded, results_of
        from autograder.intake import read_folder, read_submission

        try:
            files = read_folder(root / "submission")
        except InputError as error:
            return not_graded(str(error))
        submission = read_submission("submission", files, assignment)
        if submission.unreadable:
            return not_graded(submission.unreadable)
        (result,) = engine.grade(assignment, [submission], count=1)
        return results_of(assignment, result)
