"""Each function and method of a module belongs to the question that asks for it."""

import pytest
from source_kit import code, markdown, raw, write_source

from autograder.build import build_assignment
from autograder.intake import read_submission

MODULE = """\
class Vector:
    def __init__(self, x):
        self.x = x  # SOLUTION

    def __eq__(self, other):
        return self.x == other.x  # SOLUTION

    def __add__(self, other):
        return Vector(self.x + other.x)  # SOLUTION

    def __len__(self):
        return abs(self.x) + 0  # SOLUTION

    def __call__(self, k):
        return self.x * k * 1  # SOLUTION


def mean(xs):
    return sum(xs) / len(xs)  # SOLUTION


def centre(xs):
    return [x - mean(xs) for x in xs]  # SOLUTION
"""
# By question: its prompt, and what its test asserts.
QUESTIONS = {
    "init": ("Store x.", "np.mean(v.Vector(2).x) == 2"),
    "eq": ("Compare them.", "v.Vector(1) == v.Vector(1)"),
    "add": ("Add them.", "(v.Vector(1) + v.Vector(2)).x == 3"),
    "len": ("Measure one.", "len(v.Vector(-2)) == 2"),
    "call": ("Write `__call__`.", "v.Vector(2)(3) == 6"),
    "mean": ("Average.", "v.mean([1, 3]) == 2"),
    "centre": ("Centre.", "v.centre([1, 3]) == [-1, 1]"),
}


@pytest.fixture(scope="module")
def assignment(tmp_path_factory, engine):
    cells = [code("import numpy as np\nimport vectors as v")]
    for name, (prompt, holds) in QUESTIONS.items():
        test = code(f"# HIDDEN\ndef test_{name}(np, v):\n    assert {holds}")
        cells += [raw(f"# BEGIN QUESTION\nname: {name}\npoints: 1"), markdown(prompt)]
        cells += [raw("# BEGIN TESTS"), test, raw("# END TESTS"), raw("# END QUESTION")]
    folder = tmp_path_factory.mktemp("owners")
    config = "student_files: [vectors.py]\ntests: {ok_format: false}"
    source = write_source(folder, cells, config, files={"vectors.py": MODULE})
    return build_assignment(source, folder / "out", engine=engine).assignment


def graded(assignment, engine, old, new):
    files = {"vectors.py": MODULE.replace(old, new).encode()}
    (result,) = engine.grade(assignment, [read_submission("student", files, assignment)])
    return result, {q.name: q.feedback for q in result.questions if not q.score}


def test_operators_prompts_and_plain_names_decide(assignment):
    special = {name: f"Vector.__{name}__" for name in ("init", "eq", "add", "len", "call")}
    expected = {name: (f"vectors.py:{special.get(name, name)}",) for name in QUESTIONS}
    assert assignment.module_answers == expected


@pytest.mark.parametrize(
    ("old", "new", "charged"), [("self.x = x", "self.y = x", "init"), ("/ len(xs)", "", "mean")]
)
def test_one_mistake_costs_once(assignment, engine, old, new, charged):
    result, lost = graded(assignment, engine, old, new)
    assert [*lost] == [charged]
    assert not any("doesn't define" in note for note in result.notes)


def test_a_blank_operator_is_unanswered_in_its_own_question(assignment, engine):
    _, lost = graded(assignment, engine, "return Vector(self.x + other.x)", "...")
    assert lost == {"add": "Not written yet: `Vector.__add__` in vectors.py."}


def test_a_misspelt_function_is_named_though_its_test_is_hidden(assignment, engine):
    result, lost = graded(assignment, engine, "def centre", "def center")
    assert [*lost] == ["centre"]
    assert "vectors.py doesn't define `centre`, as the handout's does." in result.notes
