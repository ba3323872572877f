"""Reads one student's files into a `Submission`."""

from collections.abc import Iterator, Mapping, Sequence

from autograder.errors import InputError
from autograder.intake.matching.cells import match_cells
from autograder.intake.matching.handout import index_handout, text_key
from autograder.intake.matching.otter_calls import only_otter
from autograder.intake.matching.restoring import rewritten_as
from autograder.intake.reading.choosing import choose
from autograder.intake.reading.modules import chosen_copy, copies_of_modules, module_notes
from autograder.intake.reading.side_files import files_beside, unpack
from autograder.model.assignment import Assignment
from autograder.model.cell import Cell
from autograder.model.submission import Submission
from autograder.source.text import code_lines


def read_submission(student: str, files: Mapping[str, bytes], assignment: Assignment) -> Submission:
    """Find the work among `files`, which may include zips, and match it against the handout.

    Work that can't be graded comes back with the reason in `unreadable`.
    """
    refused_zips: list[str] = []
    try:
        unpacked, refused_zips = unpack(files, assignment)
        copies = copies_of_modules(unpacked, assignment)
        work, passed_over = choose(unpacked, assignment, copies)
        chosen = {
            wanted: chosen_copy(wanted, paths, unpacked, assignment, work.path)
            for wanted, paths in copies.items()
        }
    except InputError as error:
        return Submission(student, unreadable=(refused_zips or [str(error)])[0])
    cells = match_cells(work.document.cells, assignment)
    beside, left_out = files_beside(work.path, unpacked, assignment, chosen)
    left_out = [*module_notes(chosen, copies, unpacked, assignment), *left_out]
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
    for at, cell in enumerate(cells):
        original = handout.cells[handout.by_id[cell.id]] if cell.id in handout.by_id else None
        if cell.number == 0:
            opening = (code_lines(cell.source) or ("",))[0][:60]
            given = f"given code that begins `{opening}`"
            if own := rewritten_as(at, cells, handout):
                yield f"Cell {own.number} has your own code in place of the {given}. Both were run."
            else:
                yield f"The {given} was missing, so it was put back."
        elif cell.role == "check":
            if text_key(cell) not in handout.by_text and not only_otter(cell.source):
                yield f"Cell {cell.number} is tagged to be skipped, so it was not run."
        elif original and (original.kind, cell.kind) == ("code", "markdown"):
            yield f"Cell {cell.number} was changed from code to text, so it was not run."
