"""Which results still stand, and which must be made again."""

import os
import sys
from contextlib import suppress

from msgspec import structs

from autograder.gradebook import Course, Entry, digest
from autograder.settings import Limits

TIME_LIMITS = ("cell_seconds", "test_seconds", "submission_seconds")


def installed_libraries() -> str:
    """A digest of their names and versions, found without importing any."""
    names = set()
    for folder in filter(None, sys.path):
        with suppress(OSError):
            names |= {name for name in os.listdir(folder) if name.endswith(".dist-info")}
    return digest(sorted(names))


def still_stands(entry: Entry, course: Course, libraries: str) -> bool:
    """Whether the same files would get the same result now."""
    inputs = entry.inputs
    return (
        inputs.assignment == course.digest
        and _limits_make_no_difference(entry, course.assignment.settings.limits)
        and (inputs.environment == libraries or not entry.needs_library)
    )


def _limits_make_no_difference(entry: Entry, limits: Limits) -> bool:
    """More time changes nothing for work that never ran out of it."""
    before = entry.inputs.limits
    if before == limits:
        return True
    if any(flag.kind in ("timeout", "limit") for flag in entry.flags):
        return False
    longer = {name: max(getattr(before, name), getattr(limits, name)) for name in TIME_LIMITS}
    return structs.replace(before, **longer) == limits
