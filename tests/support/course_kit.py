"""Builds a small homework from its solutions and tests, and grades answers to it."""

import textwrap
from dataclasses import replace

from source_kit import FUNCTION_TESTS, code, question, write_source

from autograder.build.compiler import compile_source
from autograder.intake import match_cells
from autograder.model.cell import Cell
from autograder.model.submission import Submission


def hidden(parameters, body):
    return f"# HIDDEN\ndef test({parameters}):\n" + textwrap.indent(
        textwrap.dedent(body).strip(), "    "
    )


def built(engine, folder, given="", config=FUNCTION_TESTS, files=None, **questions):
    """Each question is its solution, then its tests."""
    cells = [code(given)] if given else []
    for name, (solution, *tests) in questions.items():
        solution = f"# BEGIN SOLUTION\n{textwrap.dedent(solution).strip()}\n# END SOLUTION"
        cells += question(name, solution, tests, "points: 1")
    return compile_source(write_source(folder, cells, config, files=files), engine)


def work(assignment, student="s", **answers):
    """The solution with these answers in place of its own. A list is several cells."""
    cells = []
    for cell in assignment.solution:
        is_answer = (cell.kind, cell.role) == ("code", "answer") and cell.question in answers
        if not is_answer:
            cells.append(cell)
            continue
        answer = answers[cell.question]
        first, *more = map(textwrap.dedent, [answer] if isinstance(answer, str) else answer)
        cells += [replace(cell, source=first), *(Cell("code", source) for source in more)]
    cells = [replace(cell, number=number) for number, cell in enumerate(cells, 1)]
    return Submission(student, match_cells(cells, assignment))


def graded(engine, assignment, **answers):
    """The questions' results by name."""
    (result,) = engine.grade(assignment, [work(assignment, **answers)])
    return {question.name: question for question in result.questions}


def scores(engine, assignment, **answers):
    return [question.score for question in graded(engine, assignment, **answers).values()]
