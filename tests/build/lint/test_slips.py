"""What Otter builds without a word, and we build with one."""

import pytest
from source_kit import FUNCTION_TESTS, code, question, raw, with_config, write_source

from autograder.build import build_assignment
from autograder.errors import BuildError

PRICED = [with_config("points: 2", "square(2) == 4")]
SCORES = "def test_it(square):\n    assert square(2) == 4\n    return 0.5"
LOOPS = "n = 0\nwhile n < 3:\n    n += 1 # SOLUTION"


def config(text):
    return raw(f"# ASSIGNMENT CONFIG\n{text}")


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        (question(tests=PRICED, settings="points: 5"), "its tests are worth 2"),
        ([*question(), *question("q2", tests=(), settings="points: 1")], "it has no tests"),
        ([*question(), *question()], "the question in cell 10 has the same name"),
        ([*question(), code("open('wine.csv')")], "listed under `files`"),
        (question(tests=["callable(square)", "square(2)"]), "handout earns 0.5 of 1 points"),
        ([*question(tests=["callable(square)"]), *question("q2", LOOPS, ["n"])], "1 in q1."),
        (question(settings="manual: true\npoints: 2"), "so they will score it"),
        ([config(FUNCTION_TESTS), *question(tests=[SCORES])], "returns `0.5`, which is ignored"),
        ([config("run_tests: false"), *question()], "`run_tests` has no effect"),
        ([config("generate: {pdf: true, seed: 1}"), *question()], "`generate: pdf` has no effect"),
    ],
)
def test_a_slip_is_named_once(engine, tmp_path, cells, said):
    built = build_assignment(write_source(tmp_path, cells), tmp_path / "out", engine=engine)
    assert [said in note for note in built.notes] == [True]


def test_a_test_that_only_returns_a_score_is_told_of_part_credit(engine, tmp_path):
    test = "def test_it(square):\n    return 1 if square(2) == 4 else 0.5"
    source = write_source(tmp_path, [config(FUNCTION_TESTS), *question(tests=[test])])
    with pytest.raises(BuildError, match=r"instead\. For part credit, raise"):
        build_assignment(source, tmp_path / "out", engine=engine)
