"""What Otter builds without a word, and we build with one."""

import pytest
from source_kit import code, question, with_config, write_source

from autograder.build import build_assignment

PRICED = [with_config("points: 2", "square(2) == 4")]


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        (question(tests=PRICED, settings="points: 5"), "its tests are worth 2"),
        ([*question(), *question("q2", tests=(), settings="points: 1")], "it has no tests"),
        ([*question(), *question()], "the question in cell 10 has the same name"),
        ([*question(), code("open('wine.csv')")], "listed under `files`"),
    ],
)
def test_a_slip_is_named_once(engine, tmp_path, cells, said):
    built = build_assignment(write_source(tmp_path, cells), tmp_path / "out", engine=engine)
    assert [said in note for note in built.notes] == [True]
