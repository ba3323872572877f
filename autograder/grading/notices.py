"""The lines that `grade` prints about what a run found."""

from collections.abc import Collection, Mapping
from pathlib import Path

from autograder.engine.coordinator import versions
from autograder.gradebook import ClassList, Gradebook, GradingConfig
from autograder.intake import SubmissionFiles
from autograder.model.assignment import Assignment
from autograder.model.people import Upload


def rename_notice(old: str, new: str) -> str:
    if new:
        return f"{old} is now named {new}, and its marks have followed it."
    return f"{old} is no longer in the assignment. Its marks are kept, but don't count."


def drop_notices(asked: set[str], dropped: set[str], handed_in: Collection[str]) -> list[str]:
    return [f"There is no {student} to drop." for student in sorted(asked - dropped)] + [
        f"{student} was not dropped, since their work is among these submissions. To drop them, "
        "run `grade` with --drop and no submissions."
        for student in sorted(dropped.intersection(handed_in))
    ]


def version_notices(assignment: Assignment) -> list[str]:
    """Say so when the libraries differ from those that the assignment was built with."""
    if not (different := versions.differences(assignment.versions)):
        return []
    return [
        f"This machine has {different}. The solution passes here, but a student's code may rely on "
        "the versions in the handout. To grade with those, "
        + versions.install_command(assignment.versions)
    ]


def zip_notices(
    paths: list[Path], book: Gradebook, handed_in: Mapping[str, SubmissionFiles]
) -> list[str]:
    """Warn when a lone zip, read as one student's several versions, may be a whole class's work."""
    if len(paths) != 1 or len(handed_in) != 1 or paths[0].suffix.lower() != ".zip":
        return []
    [(student, work)] = handed_in.items()
    if work.upload.lms or book.standing(student).status == "graded":
        return []
    return [
        f"{paths[0]} was read as one student's work. If it is a class's, unpack it and grade the "
        f"folder, with --drop '{student}'."
    ]


def lateness_notices(config: GradingConfig, uploads: Mapping[str, Upload]) -> list[str]:
    notices = [
        f'The extension for "{who}" matches no submission and nobody on the roster.'
        for who in ClassList(config).unused_extensions(uploads)
    ]
    policy = config.assignment.settings.late
    if policy and policy.penalty_per_day and not all(u.lms for u in uploads.values()):
        notices.append(
            "Plain files don't say when they arrived, so they count as on time unless "
            "--extensions gives a `submitted` time."
        )
    return notices
