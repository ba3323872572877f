"""Grades the same cells and tests in a real Jupyter kernel, and by the engine in each way."""

import json
import textwrap
from dataclasses import dataclass, field, replace

import nbformat
from nbclient import NotebookClient

from autograder.engine import Engine
from autograder.model.assignment import Assignment, Case, Question, SolutionUse
from autograder.model.cell import Cell
from autograder.model.submission import Submission

# In the kernel, a test is run as Otter runs it.
_RUN_TEST = """
def __run(name, source, function):
    import contextlib, doctest, inspect, io, json
    try:
        if function:
            module = {}
            exec(source, module)
            wanted = inspect.signature(module[function]).parameters
            module[function](**{n: globals() if n == "env" else globals().get(n) for n in wanted})
            passed = True
        else:
            test = doctest.DocTestParser().get_doctest(source, dict(globals()), name, None, 0)
            passed = not doctest.DocTestRunner().run(test, out=lambda text: None).failed
    except BaseException:
        passed = False
    print("verdict", json.dumps([name, passed]))
"""


@dataclass(frozen=True)
class Item:
    """A question: the student's cells, and a test's body or doctest."""

    cells: tuple[str, ...]
    test: str
    parameters: str = ""
    use: SolutionUse = field(default_factory=SolutionUse)
    hidden: bool = True

    def case(self):
        source = textwrap.dedent(self.test).strip() + "\n"
        function = "" if source.startswith(">>>") else "test"
        if function:
            source = f"def test({self.parameters}):\n    import numpy as np\n" + textwrap.indent(
                source, "    "
            )
        return Case("case", source, function, 1, self.hidden, True, plain=True, use=self.use)


def homework(given, items, imports):
    """An assignment with one question for each item, and the submission that answers them."""
    cells = [Cell("code", given, role="given")]
    for name, item in items.items():
        cells += [Cell("code", textwrap.dedent(code).strip(), question=name) for code in item.cells]
        cells[-1] = replace(cells[-1], tests_after=(name,))
        cells.append(Cell("code", f"grader.check({name!r})", role="check"))
    cells = [replace(cell, number=number) for number, cell in enumerate(cells, 1)]
    questions = tuple(Question(name, 1, (item.case(),)) for name, item in items.items())
    handout = (cells[0], Cell("code", "..."))
    return Assignment("hw", questions, handout, imports=imports), Submission("s", tuple(cells))


def passed_in_jupyter(assignment, submission, folder):
    cases = {question.name: question.cases[0] for question in assignment.questions}
    sources, due = [], ""
    for cell in submission.cells:
        if cell.role == "check":
            sources.append(f"__run({due!r}, {cases[due].source!r}, {cases[due].function!r})")
        else:
            sources.append(cell.source + _RUN_TEST * (cell.role == "given"))
            due = "".join(cell.tests_after)
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
    resources = {"metadata": {"path": folder}}
    NotebookClient(notebook, timeout=300, allow_errors=True, resources=resources).execute()
    printed = "".join(out.get("text", "") for cell in notebook.cells for out in cell.outputs)
    lines = (line.removeprefix("verdict") for line in printed.split("\n") if line[:7] == "verdict")
    return dict(map(json.loads, lines))


def results_in_each_way(assignment, submission, ways=("alone", "class", "no shortcuts", "no fork")):
    results = {}
    for way in ways:
        options = {"shortcuts": way != "no shortcuts", "fork": way != "no fork"}
        with Engine(assignment.imports, jobs=1, **options) as engine:
            # In a class, the job has already served a classmate.
            work = [submission] * (2 if way == "class" else 1)
            *_, results[way] = engine.grade(assignment, work, count=1 if way == "alone" else 99)
    return results


def disagreements(expected, results):
    return {
        (question.name, way): question.cases[0].detail or question.feedback or "passed"
        for way, result in results.items()
        for question in result.questions
        if (question.score == 1) != expected[question.name]
    }
