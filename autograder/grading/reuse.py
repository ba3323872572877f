"""Decides which stored results can be reused, and which submissions must be graded again."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress

from msgspec import structs

from autograder.gradebook import GradebookEntry, GradingConfig, digest
from autograder.intake import SubmissionFiles
from autograder.model.settings import Limits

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


def installed_libraries() -> str:
    """A digest of the installed libraries' names and versions, found without importing any."""
    names = set()
    for folder in filter(None, sys.path):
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
