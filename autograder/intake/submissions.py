"""One student's files as a Submission."""

from collections.abc import Iterator, Mapping, Sequence

from autograder.assignment import Assignment
from autograder.errors import InputError
from autograder.intake.choosing import choose
from autograder.intake.code import code_lines
from autograder.intake.handout import index_handout, text_key
from autograder.intake.matching import match_cells
from autograder.intake.otter_calls import only_otter
from autograder.intake.side_files import files_beside, unpack
from autograder.notebook import Cell
from autograder.submission import Submission


def read_submission(student: str, files: Mapping[str, bytes], assignment: Assignment) -> Submission:
    """Find the work among `files`, which may include zips, and match it against the handout.

    Work that can't be graded comes back with the reason in `unreadable`.
    """
    refused_zips: list[str] = []
    try:
        unpacked, refused_zips = unpack(files, assignment)
        work, passed_over = choose(unpacked, assignment)
    except InputError as error:
        return Submission(student, unreadable=(refused_zips or [str(error)])[0])
    cells = match_cells(work.document.cells, assignment)
    beside, left_out = files_beside(work.path, unpacked, assignment)
    questions = {question.name for question in assignment.questions}
    return Submission(
        student,
        cells,
        beside,
        notes=(*refused_zips, *passed_over, *_cell_notes(cells, assignment), *left_out),
        passed_when_saved=work.document.passed_when_saved & questions,
    )


def _cell_notes(cells: Sequence[Cell], assignment: Assignment) -> Iterator[str]:
    handout = index_handout(assignment)
    for cell in cells:
        original = handout.cells[handout.by_id[cell.id]] if cell.id in handout.by_id else None
        if cell.number == 0:
            opening = (code_lines(cell.source) or ("",))[0][:60]
            yield f"The given code that begins `{opening}` was missing, so it was put back."
        elif cell.role == "check":
            if text_key(cell) not in handout.by_text and not only_otter(cell.source):
                yield f"Cell {cell.number} is tagged to be skipped, so it was not run."
        elif original and (original.kind, cell.kind) == ("code", "markdown"):
            yield f"Cell {cell.number} was changed from code to text, so it was not run."
