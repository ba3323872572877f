"""Decides which stored results can be reused, and which submissions must be graded again."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from msgspec import structs

from autograder.gradebook import Gradebook, GradebookEntry, GradingConfig, Inputs, digest
from autograder.intake import SubmissionFiles
from autograder.model.settings import Limits
from autograder.model.submission import EarlierResult

TIME_LIMITS = ("cell_seconds", "test_seconds", "submission_seconds")


# Where a student's files are: newly handed in, or in the gradebook from an earlier run.
Source = SubmissionFiles | GradebookEntry


def what_changed(
    sources: Mapping[str, Source], entries: Mapping[str, GradebookEntry], config: GradingConfig
) -> tuple[dict[str, Source], list[GradebookEntry]]:
    """The work to grade, and new entries for work that only has another path or time."""
    libraries = installed_libraries()
    to_grade, relocated = {}, []
    for student, source in sources.items():
        entry = entries.get(student)
        if not entry or not _is_reusable(entry, config, libraries):
            to_grade[student] = source
        elif isinstance(source, SubmissionFiles):
            upload = structs.replace(source.upload, problem=entry.upload.problem)
            if digest(source.read()) != entry.inputs.files:
                to_grade[student] = source
            elif upload != entry.upload:
                relocated.append(structs.replace(entry, upload=upload))
    return to_grade, relocated


def earlier_result(book: Gradebook, student: str, inputs: Inputs) -> EarlierResult | None:
    """The student's stored result, if only some questions' tests have changed since."""
    entry = book.counted_entry(student)
    if entry is None or entry.status != "graded" or not inputs.without_tests:
        return None
    was = entry.inputs
    if structs.replace(inputs, assignment=was.assignment, tested_names=was.tested_names) != was:
        return None
    questions = book.assignment.questions
    changed = tuple(q.name for q in questions if digest(q) != entry.outcomes[q.name].tests)
    return EarlierResult(book.result(student), changed, was.tested_names == inputs.tested_names)


def installed_libraries() -> str:
    """A digest of the installed libraries' names and versions, found without importing any."""
    changed_at = []
    for folder in filter(None, sys.path):
        with suppress(OSError):
            changed_at.append((folder, os.stat(folder).st_mtime_ns))
    return _libraries_in(tuple(changed_at))


@lru_cache(maxsize=1)
def _libraries_in(changed_at: tuple[tuple[str, int], ...]) -> str:
    names = set()
    for folder, _ in changed_at:
        with suppress(OSError):
            names |= {name for name in os.listdir(folder) if name.endswith(".dist-info")}
    return digest(sorted(names))


def _is_reusable(entry: GradebookEntry, config: GradingConfig, libraries: str) -> bool:
    """Whether the same files would get the same result if they were graded again."""
    inputs = entry.inputs
    return (
        inputs.assignment == config.digest
        and _limits_make_no_difference(entry, config.assignment.settings.limits)
        and inputs.environment == libraries
    )


def _limits_make_no_difference(entry: GradebookEntry, limits: Limits) -> bool:
    """Whether the limits are the same, or only give more time to work that hit no limit."""
    before = entry.inputs.limits
    if before == limits:
        return True
    if any(flag.kind in ("timeout", "limit") for flag in entry.flags):
        return False
    longer = {name: max(getattr(before, name), getattr(limits, name)) for name in TIME_LIMITS}
    return structs.replace(before, **longer) == limits
