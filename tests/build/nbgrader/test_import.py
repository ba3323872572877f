"""nbgrader notebooks keep their solutions, tests, points and verdicts."""

import nbformat
import pytest
from click.testing import CliRunner
from source_kit import answered, code, files_in, markdown, question, write_notebook

from autograder.build import build_assignment, import_nbgrader
from autograder.cli import main
from autograder.errors import InputError

DOUBLE = "def double(x):\n### BEGIN SOLUTION\n    return x + x\n### END SOLUTION"
FIRST_TEST = '''
from math import isclose
def near(a, b):
    return isclose(a, b)
text = """a
b"""
assert near(double(1), 2) and double(text) == "a\\nba\\nb"
### BEGIN HIDDEN TESTS
big = 4321
assert double(big) == 8642
### END HIDDEN TESTS
'''
CALLS_DOUBLE = "kept = double\ndouble = lambda x: 0\nassert quadruple(1) == 0\ndouble = kept"
LATER_TEST = "### BEGIN HIDDEN TESTS\nassert near(quadruple(big), 17284)\n### END HIDDEN TESTS"
TASK = "Draw it.\n=== BEGIN MARK SCHEME ===\nOne point for axes.\n=== END MARK SCHEME ==="


def marked(name, **marks):
    return {"metadata": {"nbgrader": {"grade_id": name, **marks}}}


CELLS = [
    code("# ignore nothing\nimport tools\nrows = open('data/a.csv').read()"),
    markdown("Write `double`."),
    code(DOUBLE, **marked("double", solution=True)),
    code(FIRST_TEST, **marked("t1", grade=True, points=2)),
    code("print(near(1, 1))"),
    code("def quadruple(x):\n    return double(double(x))", **marked("quadruple", solution=True)),
    code(CALLS_DOUBLE, **marked("t2", grade=True, points=0.5)),
    code(LATER_TEST, **marked("t3", grade=True, points=1)),
    markdown("Sums commute.", **marked("why", grade=True, solution=True, points=3)),
    markdown(TASK, **marked("draw", task=True, points=4)),
]
FILES = {"data/a.csv": "1", "tools.py": "import more", "more.py": "", "grades.db": "private"}


@pytest.fixture(scope="module")
def built(tmp_path_factory, engine):
    folder = tmp_path_factory.mktemp("nbgrader")
    imported = import_nbgrader(write_notebook(folder / "old", CELLS, files=FILES), folder / "new")
    assert (imported.copied, imported.left) == (("data", "more.py", "tools.py"), ("grades.db",))
    nbformat.validate(nbformat.read(imported.source, as_version=4))
    return build_assignment(imported.source, folder / "out", engine=engine)


def test_questions_keep_their_points_and_secrets(built):
    questions = [(q.name, q.points, q.manual) for q in built.assignment.questions]
    assert questions == [
        ("double", 2, False),
        ("quadruple", 1.5, False),
        ("why", 3, True),
        ("draw", 4, True),
    ]
    assert ["runs in the student's process" in note for note in built.notes] == [True, True]
    everything = b"".join(files_in(built.student).values())
    assert b"import tools" in everything and b"Draw it." in everything
    for secret in (b"x + x", b"4321", b"double(double", b"commute", b"for axes"):
        assert secret not in everything
    models = [cell.source for cell in built.assignment.solution]
    assert "Sums commute." in models and "One point for axes." in models


@pytest.mark.parametrize(
    ("double", "quadruple", "expected"),
    [
        ("2 * x", "2 * double(x)", (2, 1.5)),
        ("2 * x", "4 * x", (2, 1)),
        ("0 if x == 4321 else 2 * x", "double(double(x))", (0, 1.5)),
    ],
)
def test_a_test_cell_scores_all_or_nothing(double, quadruple, expected, built, scores):
    answers = {
        "double": f"double = lambda x: {double}",
        "quadruple": f"quadruple = lambda x: {quadruple}",
    }
    got = scores(built.assignment, answered(built.student / "hw.ipynb", **answers))
    assert (got["double"], got["quadruple"]) == expected


def test_autotest_lines_become_assertions(tmp_path, engine):
    test = "### AUTOTEST double(1); double([0.5])\n### HASHED AUTOTEST double(21)"
    cells = [CELLS[2], code(test, **marked("t", grade=True, points=1))]
    imported = import_nbgrader(write_notebook(tmp_path / "old", cells), tmp_path / "new")
    built = build_assignment(imported.source, tmp_path / "out", engine=engine)
    public, hidden = built.assignment.questions[0].cases
    assert "assert double(1) == 2" in public.source and "42" not in public.source
    assert hidden.hidden and "assert double(21) == 42" in hidden.source


@pytest.mark.parametrize(
    ("cells", "says"),
    [
        (question(), "no nbgrader"),
        (
            [code("### BEGIN SOLUTION\nx = 1", **marked("a", solution=True))],
            "cell 1: BEGIN SOLUTION",
        ),
        (
            [CELLS[2], code("assert (", **marked("t", grade=True))],
            "cell 2: this test is not Python",
        ),
        ([code("# YOUR CODE HERE", **marked("a", solution=True, checksum="1"))], "students' copy"),
    ],
)
def test_what_cannot_be_converted_is_named(cells, says, tmp_path):
    with pytest.raises(InputError, match=says):
        import_nbgrader(write_notebook(tmp_path, cells), tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_the_command_overwrites_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    original = str(write_notebook(tmp_path / "old", CELLS[1:4]))
    assert CliRunner().invoke(main, ["import", original]).exit_code == 0
    edited = tmp_path / "solutions" / "hw" / "hw.ipynb"
    edited.write_text("edited")
    assert "exists already" in CliRunner().invoke(main, ["import", original]).output
    assert edited.read_text() == "edited"
