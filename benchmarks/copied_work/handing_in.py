"""Builds the homework, and writes a class's answers as notebooks, and as scripts for the peers."""

import json
import random
import re
from pathlib import Path

import nbformat
from nbformat.v4 import new_markdown_cell, new_raw_cell

import autograder
from benchmarks import homework
from benchmarks.copied_work.honest import WAYS, Answers, Student

SETUP = (
    f"{homework.LIGHT.setup}\n"
    "X, y = pima.drop(columns='Outcome').to_numpy(float), pima['Outcome'].to_numpy()"
)
TESTS = {
    "split": "len(X_train) == 576",
    "standardise": "len(standardise(X, X)) == 2",
    "distance": "bool(distance(X[0], X[0]) == 0)",
    "knn": "len(knn_predict(X[:20], y[:20], X[:4], 3)) == 4",
    "accuracy": "bool(accuracy(y, y) == 1)",
    "precision_recall": "bool(precision_recall(y, y)[0] == 1)",
    "cross_validate": "bool(0 < cross_validate(X[:40], y[:40], 3, 4) < 1)",
    "logistic": "len(fit_logistic(X[:20] / 100, y[:20], 0.1, 3)[0]) == 8",
}
SOLUTION = Student(random.Random(0), conformity=20).answers(finish=True)
# The lines that every answer has, because the question dictates them.
SIGNATURES = "".join(
    f"{line}\n    ...\n"
    for question in TESTS
    for line in re.findall(r"(?m)^def .*", SOLUTION[question])
)


def build_homework(folder: Path) -> tuple[autograder.Assignment, str]:
    """The assignment, and its handout's JSON."""
    questions = {name: (SOLUTION[name], [test]) for name, test in TESTS.items()}
    task = homework.Homework("neighbours", SETUP, questions, homework.LIGHT.files)
    source = homework.write_source(task, folder)
    notebook = nbformat.read(source, 4)
    for name in WAYS["text"]:
        notebook.cells += [
            new_raw_cell(f"# BEGIN QUESTION\nname: {name}\nmanual: true\npoints: 2"),
            new_markdown_cell("Explain, in a few sentences."),
            new_raw_cell("# BEGIN SOLUTION"),
            new_markdown_cell(SOLUTION[name], id=f"{name}-answer"),
            new_raw_cell("# END SOLUTION"),
            new_raw_cell("# END QUESTION"),
        ]
    nbformat.write(notebook, source)
    built = autograder.build_assignment(source, folder.with_name("built"), pdfs=False)
    return built.assignment, (built.student / source.name).read_text()


def write_notebooks(answers: dict[str, Answers], handout: str, folder: Path) -> None:
    for student, own in answers.items():
        notebook = json.loads(handout)
        for cell in notebook["cells"]:
            cell["source"] = own.get(cell["id"].removesuffix("-answer"), cell["source"])
        homework.write_files(folder, {f"{student}.ipynb": json.dumps(notebook).encode()})


def write_scripts(answers: dict[str, Answers], folder: Path) -> list[Path]:
    """Only the student's own code, which is the input that suits the peers best."""
    scripts = {
        f"{student}.py": "\n\n".join(own[name] for name in TESTS if name in own).encode() + b"\n"
        for student, own in answers.items()
    }
    homework.write_files(folder, scripts)
    return [folder / name for name in scripts]
