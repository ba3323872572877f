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

    In place of the notebook, one of the assignment's modules is run with the handout's notebook.
    `files` are data of the student's own. The modules that it imports need not be named.
    """
    from autograder.build import read_handout
    from autograder.build.handout.public_copy import PUBLIC_COPY
    from autograder.engine import Engine
    from autograder.intake import read_submission

    notebook = Path(notebook)
    folders = (notebook.parent, *notebook.absolute().parents) if notebook.suffix == ".py" else ()
    folder = next((each for each in folders if (each / PUBLIC_COPY).exists()), notebook.parent)
    assignment = read_handout(folder)
    # The student's own machine and code: a sandbox only makes the run more like the grader's.
    with Engine(assignment.imports, jobs=1, sandbox="prefer", pictures=False) as engine:
        handed_in = _handed_in(folder, [notebook, *map(Path, files)], assignment)
        submission = read_submission(notebook.stem, handed_in, assignment)
        if submission.unreadable:
            raise InputError(submission.unreadable)
        (result,) = engine.grade(assignment, [submission], count=1)
    return SelfCheck(result, tuple(sorted(submission.files.keys() & handed_in.keys())))


def _handed_in(folder: Path, named: list[Path], assignment: Assignment) -> dict[str, bytes]:
    from autograder.intake import read_with_helpers

    asked = [folder / name for name in assignment.student_files if (folder / name).exists()]
    try:
        return read_with_helpers(named[0], [*asked, *named[1:]], folder)
    except OSError as error:
        raise InputError(f"{error.filename} can't be read: {error.strerror}.") from error
