"""A student's own run of their notebook, as the grader will run it, with the public tests only."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from autograder.assignment import Assignment
from autograder.errors import InputError
from autograder.result import QuestionResult, Result

# A flood of errors would bury the first, which is usually the one to fix.
ERRORS_SHOWN = 10


@dataclass(frozen=True)
class SelfCheck:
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


def public_feedback(question: QuestionResult) -> tuple[bool, str]:
    """Whether the public tests passed, and what they said. Hidden tests leave no trace in it."""
    public = [case for case in question.cases if not case.hidden]
    messages = dict.fromkeys(case.message.strip() for case in public if case.message.strip())
    return all(case.outcome == "passed" for case in public), "\n".join(messages)


def error_lines(result: Result) -> list[str]:
    """The errors that the run met, without those that only followed from an earlier one."""
    lines = []
    for run in result.cells:
        if (error := run.error) and run.caused_by is None:
            where = f"Cell {run.cell.number}" if run.cell.number else "A given cell"
            where += f" ({run.cell.question})" if run.cell.question else ""
            code = run.cell.source.split("\n")[error.line - 1 : error.line] if error.line else []
            where += f", line {error.line}" if code else ""
            quoted = "".join(f"\n    {line.strip()[:200]}" for line in code)
            lines.append(f"{where}: {error.kind}: {error.message[:1000]}{quoted}")
    more = len(lines) - ERRORS_SHOWN
    return lines[:ERRORS_SHOWN] + ([f"More errors follow: {more}."] if more > 0 else [])


def _handed_in(notebook: Path, named: list[Path], assignment: Assignment) -> dict[str, bytes]:
    from autograder.intake import read_with_helpers

    folder = notebook.parent
    asked = [folder / name for name in assignment.student_files if (folder / name).exists()]
    try:
        return read_with_helpers(notebook, [*asked, *named])
    except OSError as error:
        raise InputError(f"{error.filename} can't be read: {error.strerror}.") from error
