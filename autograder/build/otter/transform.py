"""Has Otter split a source notebook into the student's, the solved one, and the tests."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from otter.assign import Assignment as OtterAssignment
from otter.assign.blocks import is_assignment_config_cell
from otter.assign.notebook_transformer import NotebookTransformer, TransformedNotebookContainer
from otter.assign.question_config import QuestionConfig
from otter.assign.tests_manager import AssignmentTestsManager
from otter.assign.utils import AssignNotebookFormatException

from autograder.build.inputs.cell_tests import split_test_cells, visible_name
from autograder.build.inputs.draft import ORIGIN, Draft
from autograder.build.inputs.source_notebook import (
    Diagnostic,
    SourceCell,
    build_error,
    errors_located_at,
    notes_or_raise,
)
from autograder.build.lint.markers import misplaced_markers
from autograder.build.otter.cell_tests import code_of_test_cell, for_otter
from autograder.build.otter.config import idle_settings, read_config
from autograder.build.otter.outline import Outline, config_cells, outline, unpaired_markers
from autograder.build.otter.points import WrittenCase, as_points, question_with_points
from autograder.model.assignment import Question
from autograder.source.text import first_function


def split_source(path: Path, notebook: dict[str, Any]) -> Draft:
    metadata = notebook.get("metadata") or {}
    language = (metadata.get("kernelspec") or {}).get("language", "python")
    outlined = outline(path, notebook)
    cells = [cell for cell, _ in outlined]
    otter, config = read_config(path, language, config_cells(path, outlined))
    unpaired = unpaired_markers(outlined, otter.strip_solutions_from_all_cells)
    notes_or_raise(path, [*misplaced_markers(cells), *unpaired])

    if plugin := next((cell for cell in cells if "# BEGIN PLUGIN" in cell.text), None):
        raise build_error(
            path, Diagnostic("`plugins` is not supported. Remove this block.", plugin)
        )

    tests = _Tests(otter, cells)
    result = _transformed(path, tests, outlined, metadata)
    if otter.seed_required and not isinstance(config.grading.get("seed"), int):
        seeded = next(cell for cell in cells if "# SEED" in cell.text)
        fix = "a `# SEED` line needs the same seed in the config, as in `generate: {seed: 42}`."
        raise build_error(path, Diagnostic(fix, seeded))

    student, solved = result._get_sanitized_nb(), result.transformed_nb
    student.metadata["otter"] = result.nbmeta_config.get_user_config()
    shown = {node.metadata.get(ORIGIN): node.source for node in student.cells}
    questions = tuple(tests.questions())
    test_cells = {
        (question.name, name): cell
        for question in questions
        for case, cell in zip(question.cases, tests.cells_of(question.name), strict=True)
        for name in (case.name, visible_name(case.name))[: 2 if case.cell else 1]
    }
    return Draft(
        path,
        config,
        cells=tuple(replace(cell, shown=shown.get(index)) for index, cell in enumerate(cells)),
        questions=split_test_cells(questions, cells),
        test_cells=test_cells,
        student=student,
        solved=solved,
        notes=tuple(map(str, (*idle_settings(otter), *tests.notes()))),
    )


def _transformed(
    path: Path, tests: "_Tests", outlined: Outline, metadata: dict[str, Any]
) -> TransformedNotebookContainer:
    # Otter would look for `config_file` in the working folder; the config is read already.
    kept = [(cell, node) for cell, node in outlined if not is_assignment_config_cell(node)]
    notebook = nbformat.v4.new_notebook()
    notebook.update(cells=[node for _, node in kept], metadata=nbformat.from_dict(metadata))
    with errors_located_at(path):
        try:
            return NotebookTransformer(tests.assignment, tests).transform_notebook(notebook)
        except AssignNotebookFormatException as error:
            problem = str(error).split(" (")[0]
            position = int(re.findall(r"\d+", str(error))[-1])
            fix = "Check the BEGIN and END cells above it: each is a raw cell, and they pair up."
            raise build_error(
                path, Diagnostic(f"{problem}. {fix}", kept[position - 1][0])
            ) from error


def _same_name(other: SourceCell) -> str:
    return f"the question in cell {other.number} has the same name"


class _Tests(AssignmentTestsManager):  # type: ignore[misc]
    """Otter's reader of test cells, without saved outputs and with our sharing of points."""

    def __init__(self, otter: OtterAssignment, cells: list[SourceCell]) -> None:
        super().__init__(otter)
        self._cells = cells

    def cells_of(self, question: str) -> list[SourceCell]:
        return [
            cell
            for cell in self._cells
            if (cell.block, cell.question) == ("tests", question) and not self._is_blank(cell)
        ]

    def add_question(self, question: QuestionConfig) -> None:
        question.name = str(question.name)
        super().add_question(question)

    def read_test(self, cell: NotebookNode, question: QuestionConfig) -> None:
        origin = self._cells[cell.metadata[ORIGIN]]
        if not self._is_blank(origin):
            with errors_located_at(self.assignment.master, origin):
                source = for_otter(origin.text)
                super().read_test(NotebookNode(cell, source=source, outputs=[]), question)

    def _is_blank(self, cell: SourceCell) -> bool:
        """Whether the cell has no code. Everybody would pass such a test, and Otter stops on it."""
        return not re.sub(r"(?m)^\s*#.*", "", cell.text).strip()

    def determine_question_point_value(self, question: QuestionConfig) -> int | float:
        graded = self._graded(question)
        points = (
            round(graded.points, 5) if graded else super().determine_question_point_value(question)
        )
        return int(points) if points % 1 == 0 else points

    def questions(self) -> Iterator[Question]:
        """The questions with tests or a person to mark them. Otter gives the rest no points."""
        return filter(None, map(self._graded, self._questions.values()))

    def notes(self) -> Iterator[Diagnostic]:
        for config in self._questions.values():
            opening, *others = self._openings(config.name)
            if others:
                yield Diagnostic(
                    f"{_same_name(others[0])}. Their tests count as one.", opening, False
                )
            graded = self._graded(config)
            if config.manual and graded and not graded.manual:
                yield Diagnostic(
                    "this question says `manual: true`, but its tests carry its points, so they "
                    "will score it and nobody is asked to mark it. To mark it yourself, give each "
                    "test `points: 0`.",
                    opening,
                    False,
                )
            stated = config.points if isinstance(config.points, int | float) else 0
            if stated > (graded.points if graded else 0) + 1e-9:
                problem = (
                    f"its tests are worth {graded.points:g}. Raise theirs, or leave one unpriced."
                    if graded
                    else "it has no tests, so it counts for nothing. Add some, or `manual: true`."
                )
                yield Diagnostic(
                    f"this question says `points: {stated:g}`, but {problem}", opening, False
                )

    def _openings(self, name: str) -> list[SourceCell]:
        markers = (c for c in self._cells if (c.block, c.question) == ("marker", name))
        return [cell for cell in markers if re.match(r"(?i)#\s+begin\s+question", cell.text)]

    def _graded(self, config: QuestionConfig) -> Question | None:
        cases = zip(self._tests_by_question[config.name], self.cells_of(config.name), strict=False)
        written = [self._written(case, cell) for case, cell in cases]
        opening, *others = self._openings(config.name)
        with errors_located_at(
            self.assignment.master, opening, _same_name(others[0]) if others else ""
        ):
            question = question_with_points(
                config.name, config.points, written, config.all_or_nothing
            )
            if config.manual and not question.points:
                return replace(question, manual=True, points=as_points(config.points or 0))
        return question if written else None

    def _written(self, case: Any, cell: SourceCell) -> WrittenCase:
        is_doctest = self.assignment.tests.ok_format
        # Otter's own text of a function comes from `ast.unparse`, which varies by Python version.
        if (code := code_of_test_cell(cell.text)) is not None:
            function, source = "", code
        else:
            function, source = ("", case.body) if is_doctest else first_function(cell.text)
        return WrittenCase(
            source.rstrip("\n") + "\n",
            function,
            case.hidden,
            case.points,
            success_message=case.success_message,
            failure_message=case.failure_message,
            is_cell=code is not None,
        )
