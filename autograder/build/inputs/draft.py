"""A source notebook once Otter has taken it apart: plain data, for the passes that follow."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autograder.build.inputs.source_notebook import SourceCell
from autograder.model.assignment import Question

# Each cell of both notebooks names its origin under this metadata key, until it is written out.
ORIGIN = "autograder_origin"


@dataclass(frozen=True)
class Config:
    """Otter's assignment settings, as far as the notebooks don't show them already."""

    files: tuple[str, ...]
    autograder_files: tuple[str, ...]
    student_files: tuple[str, ...]
    requirements: tuple[str, ...]
    # The files that these settings were read from.
    read_from: tuple[str, ...]
    # What Otter would write to otter_config.json.
    grading: dict[str, Any]
    student_seed: int | None
    test_files: bool
    runs_on: str
    url_prefix: str | None
    solutions_pdf: bool | str
    template_pdf: bool
    show_points: bool
    # The contents of the student's `.otter` file, if there is to be one.
    client: dict[str, Any] | None


@dataclass(frozen=True)
class Draft:
    """A source notebook, split into the student's notebook, the solved one and the questions."""

    path: Path
    config: Config
    cells: tuple[SourceCell, ...]
    # Doctests have no expected output yet.
    questions: tuple[Question, ...]
    # The cell that each test came from, by question and case name.
    test_cells: dict[tuple[str, str], SourceCell]
    student: dict[str, Any]
    solved: dict[str, Any]
    # What Otter accepts, though the instructor is unlikely to mean it.
    notes: tuple[str, ...]

    def origin(self, cell: dict[str, Any]) -> SourceCell | None:
        """Where a cell of either notebook came from; None if Otter generated it."""
        index = cell["metadata"].get(ORIGIN)
        return None if index is None else self.cells[index]
