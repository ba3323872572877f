"""A small assignment for the engine's tests, and ways to answer it."""

import textwrap
from dataclasses import replace

from autograder.model.assignment import Assignment, Case, Question
from autograder.model.cell import Cell
from autograder.model.settings import Limits, Settings
from autograder.model.submission import Submission

IMPORTS = ("numpy", "pandas", "math", "autograder.checks")
SECRET = "the hidden test's own words"
SETUP = "import numpy as np\nimport pandas as pd\ntable = pd.read_csv('data.csv')"
ANSWERS = {
    "mean": "mean = table['x'].mean()",
    "double": "def double(x):\n    return 2 * x",
    "total": "total = float(np.sum(table['x']))",
    "halve": "def halve(x):\n    return x / 2",
}
LIMITS = Limits(cell_seconds=1, test_seconds=1, memory_mb=300, disk_mb=5, processes=6, output_mb=1)


def _case(name, source, function, hidden, sealed):
    plain, reason = sealed and "autograder" not in source, "" if sealed else "a test says so"
    return Case(name, source, function, 1, hidden, sealed, plain=plain, live_reason=reason)


def function_case(parameters, body, *, sealed=False, hidden=True, name="case"):
    source = f"def test({parameters}):\n" + textwrap.indent(textwrap.dedent(body).strip(), "    ")
    return _case(name, source, "test", hidden, sealed)


def doctest_case(source, *, hidden=False, sealed=False):
    return _case("doctest", textwrap.dedent(source).strip() + "\n", "", hidden, sealed)


QUESTIONS = {
    "mean": function_case(
        "mean", "import numpy as np\nassert np.isclose(mean, 2.5), 'Not the mean.'", sealed=True
    ),
    "double": function_case("double", "assert double(4) == 8, 'Not doubled.'", sealed=True),
    "total": doctest_case(">>> np.isclose(total, 10) and len(table) == 4\nTrue"),
    "halve": function_case("halve", f"note = {SECRET!r}\nassert halve(4) == 2"),
}


def cells(before=None, **answers):
    found = [Cell("code", SETUP, role="given")]
    for name, code in (ANSWERS | answers).items():
        if before and name in before:
            found.append(Cell("code", textwrap.dedent(before[name]), question=name))
        found.append(Cell("code", textwrap.dedent(code), question=name, tests_after=(name,)))
    return tuple(replace(cell, number=number) for number, cell in enumerate(found, 1))


def submission(student="student", before=None, files=None, **answers):
    return Submission(student, cells(before, **answers), files or {})


def assignment(limits=LIMITS, **changes):
    return replace(
        Assignment(
            "kit",
            tuple(Question(name, 1, (case,), defines=(name,)) for name, case in QUESTIONS.items()),
            handout=cells(**{name: f"{name} = ..." for name in ANSWERS}),
            solution=cells(),
            imports=IMPORTS,
            files={"data.csv": b"x\n1\n2\n3\n4\n"},
            settings=Settings(limits),
        ),
        **changes,
    )


def grade(engine, work, task=None):
    """Results by student."""
    return {result.student: result for result in engine.grade(task or assignment(), list(work))}


def grade_one(engine, code, *cases, **changes):
    """The one question of an assignment that has only these cases, answered by one cell."""
    task = Assignment("one", (Question("q", len(cases), cases),), imports=IMPORTS, **changes)
    task = replace(task, settings=Settings(LIMITS))
    work = Submission("s", (Cell("code", textwrap.dedent(code), number=1, tests_after=("q",)),))
    (result,) = engine.grade(task, [work])
    return result.questions[0]


def lost(result):
    return {question.name for question in result.questions if question.score != question.possible}


def feedback(result, name):
    return next(question.feedback for question in result.questions if question.name == name)


def printed(result):
    return "".join(output.data for run in result.cells for output in run.outputs)
