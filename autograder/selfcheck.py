"""A student's own run of their notebook, as the grader will run it, with the public tests only."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import InputError
from autograder.model.assignment import Assignment
from autograder.model.public_view import public_feedback
from autograder.model.result import Result


@dataclass(frozen=True)
class SelfCheck:
    """The outcome of `check`."""

    result: Result
    # Files besides the notebook that the run used, and that must be handed in with it.
    own_files: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        verdicts = (public_feedback(question)[0] for question in self.result.questions)
        return self.result.status == "graded" and all(verdicts)


def check(notebook: Path | str, files: Iterable[Path | str] = ()) -> SelfCheck:
    """Run `notebook`, which lies in the folder of its unpacked handout, from the top.

    `files` are data of the student's own. The modules that it imports need not be named.
    """
    from autograder.build import read_handout
    from autograder.engine import Engine
    from autograder.intake import read_submission

    notebook = Path(notebook)
    assignment = read_handout(notebook.parent)
    # The student's own machine and code: a sandbox only makes the run more like the grader's.
    with Engine(assignment.imports, jobs=1, sandbox="prefer", pictures=False) as engine:
        handed_in = _handed_in(notebook, [Path(file) for file in files], assignment)
        submission = read_submission(notebook.stem, handed_in, assignment)
        if submission.unreadable:
            raise InputError(submission.unreadable)
        (result,) = engine.grade(assignment, [submission], count=1)
    return SelfCheck(result, tuple(sorted(submission.files.keys() & handed_in.keys())))


def _handed_in(notebook: Path, named: list[Path], assignment: Assignment) -> dict[str, bytes]:
    from autograder.intake import read_with_helpers

    folder = notebook.parent
    asked = [folder / name for name in assignment.student_files if (folder / name).exists()]
    try:
        return read_with_helpers(notebook, [*asked, *named])
    except OSError as error:
        raise InputError(f"{error.filename} can't be read: {error.strerror}.") from error
