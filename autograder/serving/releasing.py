"""Opens an assignment to students, and keeps the tests that it was released with."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from msgspec import json, msgpack

from autograder.build import build_assignment, read_bundle
from autograder.build.course import layout_of, source_of
from autograder.build.freshness import is_fresh
from autograder.errors import InputError
from autograder.gradebook import GradingConfig, ScoreChange, open_for_grading
from autograder.grading import GradingSummary, config_for, grade
from autograder.model.assignment import Assignment
from autograder.serving.course import Course

# The fields of an assignment that a gradebook's config leaves out.
_FILES = ("files", "test_files", "sealed_files")


def release(
    course: Course,
    name: str,
    *,
    rename: Mapping[str, str] | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> GradingSummary:
    """Build the assignment if it has changed, open it, and grade again what the change affects."""
    assignment, handout = _built(course, name)
    folder, is_first = course.folder / name, name not in course.released()
    with open_for_grading(folder) as book:
        config = config_for(assignment, book.stored_config())
    _refuse_network(config.assignment)

    def store_once_in_force(done: int = 0, total: int = 0) -> None:
        # `grade` may refuse the new version, and then the earlier release stands.
        if done == 0:
            _store(course, name, assignment, config.digest, handout)
        if total:
            progress(done, total)

    earlier = _released_digest(course, name)
    options: dict[str, Any] = {"rename": rename, "scheduler": scheduler}
    summary = grade(assignment, [], folder, progress=store_once_in_force, **options)
    store_once_in_force()
    if earlier != config.digest or summary.score_changes:
        sql = "UPDATE releases SET moves = ? WHERE name = ?"
        course.database.write(sql, None if is_first else json.encode(summary.score_changes), name)
        if course.settings.grades.counts == "best":
            course.attempts.grade_again(name)
    course.share_roster(name)
    course.book(name).write_missing_files()
    return summary


def last_moves(course: Course, name: str) -> tuple[ScoreChange, ...] | None:
    """The scores that the latest change of the assignment moved. None if it never changed."""
    ((moves,),) = course.database.run("SELECT moves FROM releases WHERE name = ?", name)
    return json.decode(moves, type=tuple[ScoreChange, ...]) if moves else None


def assignment_in_force(course: Course, name: str, config: GradingConfig) -> Assignment:
    """The gradebook's assignment, which `grade` may have changed, with the release's files."""
    ((stored,),) = course.database.run("SELECT test_files FROM release_files WHERE name = ?", name)
    assignment = replace(config.assignment, **msgpack.decode(stored))
    _refuse_network(assignment)
    if config.digest not in (_released_digest(course, name), config_for(assignment).digest):
        raise InputError(
            f"{name} was last graded with other files than it was released with. Attempts are "
            f"kept, and wait until you run `autograder release {name}`."
        )
    return assignment


def _built(course: Course, name: str) -> tuple[Assignment, bytes]:
    if name not in course.sources():
        known = ", ".join(course.sources()) or "it has none yet"
        raise InputError(f"{name} is not an assignment of this course ({known}).")
    source = source_of(course.root, name)
    layout = layout_of(source)
    if not (is_fresh(source, layout.bundle) and layout.handout.is_file()):
        build_assignment(source, pdfs=False)
    return read_bundle(layout.bundle), layout.handout.read_bytes()


def _refuse_network(assignment: Assignment) -> None:
    if assignment.settings.limits.network:
        raise InputError(
            f"{assignment.name} has network = true, with which student code could reach this "
            "server. Ship its data as files, set network = false, and release it again."
        )


def _released_digest(course: Course, name: str) -> str:
    rows = course.database.run("SELECT digest FROM releases WHERE name = ?", name)
    return rows[0][0] if rows else ""


def _store(course: Course, name: str, assignment: Assignment, digest: str, handout: bytes) -> None:
    files = msgpack.encode({field: getattr(assignment, field) for field in _FILES})
    with course.database.transaction():
        run = course.database.run
        run("INSERT OR IGNORE INTO releases VALUES (?, '', 0, NULL)", name)
        run("UPDATE releases SET digest = ? WHERE name = ?", digest, name)
        run("REPLACE INTO release_files VALUES (?, ?, ?)", name, handout, files)
