"""An assignment with titled questions, and results with chosen mistakes."""

from dataclasses import replace

from autograder.model.assignment import Assignment, Case, Question
from autograder.model.cell import Cell
from autograder.model.result import CaseResult, CellRun, QuestionResult, Result

TITLES = {
    "split": "Question 1: Split the data",
    "model": "Question 2: Fit a model",
    "knn": "Question 3: k-NN from scratch",
}
_SOLUTIONS = {"split": "split = 1", "model": "model = fit(split)", "knn": "knn = 3"}
_CASES = (Case("form", "", "", 0, hidden=False), Case("substance", "", "", 2, hidden=True))

TITLED = Assignment(
    "homework",
    tuple(Question(name, 2, _CASES, defines=(name,)) for name in TITLES),
    handout=tuple(
        cell
        for at, (name, title) in enumerate(TITLES.items())
        for cell in (
            Cell("markdown", f"### {title}\n\nPlease set {name}.", "", 2 * at + 1, name, "given"),
            Cell("code", f"{name} = ...", f"{name}-answer", 2 * at + 2, name),
        )
    ),
    solution=tuple(Cell("code", code, question=name) for name, code in _SOLUTIONS.items()),
)


def result(student, untouched=(), message="It is wrong.", more=(), **mistakes):
    """Each keyword is a failed question, with its labels. `more` are cells that ran last."""
    questions = []
    for name in TITLES:
        cases = tuple(
            CaseResult(f"case {at}", "failed", 1, False, message, label)
            for at, label in enumerate(mistakes.get(name, ()))
        )
        questions.append(
            QuestionResult(name, 0 if cases else 2, 2, message * bool(cases), cases=cases)
        )
    cells = [
        cell
        if cell.role == "given" or cell.question in untouched
        else replace(cell, source=f"{cell.question} = 7")
        for cell in TITLED.handout
    ]
    return Result(student, "graded", tuple(questions), cells=(*map(CellRun, cells), *more))
