"""An nbgrader notebook's cells, by what each is for, and the regions marked inside them."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from autograder.build.inputs.source_notebook import read_notebook, text_of
from autograder.errors import InputError
from autograder.source.regions import has_region, regions_of

# "written" is marked by a person: a manually graded answer, or a task.
Purpose = Literal["given", "answer", "written", "test"]


@dataclass(frozen=True)
class NbgraderCell:
    """One cell of an nbgrader notebook."""

    # Position in the file, from 1.
    number: int
    kind: str
    text: str
    purpose: Purpose
    name: str
    points: float
    is_task: bool
    saved: dict[str, Any]


def read_parts(path: Path) -> tuple[list[NbgraderCell], dict[str, Any]]:
    """The cells, and the notebook's metadata."""
    notebook = read_notebook(path)
    metadata = dict(notebook.get("metadata") or {})
    if (language := metadata.get("kernelspec", {}).get("language", "python")).lower() != "python":
        raise InputError(f"{path}: its language is {language}; only Python is supported.")
    if not any(_marks(cell) or "### BEGIN" in text_of(cell) for cell in notebook["cells"]):
        raise InputError(
            f"{path} has no nbgrader solutions or tests. An Otter source needs no import."
        )
    parts = []
    for number, cell in enumerate(notebook["cells"], 1):
        try:
            parts.append(_part(number, cell))
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(f"{path}, cell {number}: {error}") from error
    # `generate_assignment` adds the checksums, as it takes the solutions out.
    released = [
        part for part in parts if part.purpose != "given" and "checksum" in _marks(part.saved)
    ]
    if any(re.search("YOUR (CODE|ANSWER) HERE", part.text) for part in released) and not any(
        has_region(part.text, "SOLUTION") for part in parts
    ):
        raise InputError(
            f"{path} is the students' copy. Import the one in nbgrader's source folder."
        )
    return parts, metadata


def _marks(cell: dict[str, Any]) -> dict[str, Any]:
    return dict(cell.get("metadata", {}).get("nbgrader") or {})


def _part(number: int, cell: dict[str, Any]) -> NbgraderCell:
    marks, text = _marks(cell), text_of(cell)
    purpose: Purpose = "given"
    if marks.get("task") or (marks.get("grade") and marks.get("solution")):
        purpose = "written"
    elif cell["cell_type"] == "code" and (marks.get("grade") or has_region(text, "HIDDEN TESTS")):
        purpose = "test"
    elif marks.get("solution") or has_region(text, "SOLUTION"):
        purpose = "answer"
    for region in ("SOLUTION", "HIDDEN TESTS", "MARK SCHEME"):
        regions_of(text, region)
    name = re.sub(r"\W", "_", str(marks.get("grade_id") or f"cell_{number}"), flags=re.ASCII)
    points = float(marks.get("points") or 0)
    return NbgraderCell(
        number, cell["cell_type"], text, purpose, name, points, bool(marks.get("task")), cell
    )
