"""A notebook cell, as handouts, solutions and submissions all hold it."""

from dataclasses import dataclass
from typing import Literal

# The `kernelspec` of every notebook that we write.
PYTHON_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


@dataclass(frozen=True)
class Cell:
    kind: Literal["code", "markdown"]
    source: str
    id: str = ""
    # Position among all cells of the file, from 1. A cell restored from the handout has 0.
    number: int = 0
    # The question that the cell belongs to, or "".
    question: str = ""
    # "given" is the instructor's text, unchanged. "answer" is a place for an answer, or anything
    # that the student wrote. "check" holds only Otter's own calls, and is neither run nor shown.
    role: Literal["given", "answer", "check"] = "answer"
    # The questions that are tested once this cell has run.
    tests_after: tuple[str, ...] = ()
    # A later piece of the cell before it, such as a script's next statement.
    continues: bool = False
    # Images pasted into a Markdown cell, as (name, data: URL).
    attachments: tuple[tuple[str, str], ...] = ()
    # In a result, a piece of one of the student's modules: its path, and where the piece starts.
    file: str = ""
    first_line: int = 1
