"""Finds the students who handed in one submission together."""

from collections import defaultdict
from collections.abc import Iterable

from autograder.gradebook import GradebookEntry

# The members of each submission, by the first of them.
Groups = dict[str, list[str]]


def submitting_groups(entries: Iterable[GradebookEntry]) -> Groups:
    """Who handed in each submission that could be read. A Gradescope group shares one upload."""
    members = defaultdict(list)
    for entry in entries:
        if entry.status == "graded":
            members[entry.upload.path or entry.student, entry.inputs.files].append(entry.student)
    return {group[0]: group for group in members.values()}
