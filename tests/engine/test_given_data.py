"""A pass that rests on a change to the instructor's data keeps its marks, and is flagged."""

import pytest
from course_kit import built, hidden, work

GIVEN = """import numpy as np
import pandas as pd
df = pd.DataFrame({'v': [1, 5, 3]})
rows = np.arange(6.0)
part = rows[:3]
notes = []
def note(): notes.append(1)"""


@pytest.fixture(scope="module")
def homework(engine, tmp_path_factory):
    return built(
        engine,
        tmp_path_factory.mktemp("hw"),
        GIVEN,
        largest=("mx = df.v.max()", hidden("mx, df", "assert mx == df.v.max()")),
        total=(
            "def add(x): return sum(x)",
            hidden("add, rows, part", "assert add(part) == part.sum() < rows.sum()"),
        ),
        noted=("note()", hidden("notes", "assert notes == [1]")),
    ).assignment


ANSWERS = {
    "honest": ("mx = max(df.v)", []),
    "adds a column": ("df['w'] = 2 * df.v\nmx = df.v.max()", []),
    "loads it again": ("df = df.copy()\nmx = df.v.max()", []),
    "replaces it": ("df = pd.DataFrame({'v': [0]})\nmx = 0", ["largest"]),
    "changes it under another name": ("d = df\nd['v'] = 0\nmx = 0", ["largest"]),
    "sets it by stealth": ("globals()['d' + 'f'] = df.head(1)\nmx = 1", ["largest"]),
}


@pytest.mark.parametrize("count", [1, 99], ids=["alone", "in a class"])
def test_only_a_pass_that_needs_the_change_is_flagged(engine, homework, count):
    handed_in = [work(homework, name, largest=code) for name, (code, _) in ANSWERS.items()]
    for result in engine.grade(homework, handed_in, count):
        assert [question.score for question in result.questions] == [1, 1, 1]
        assert [flag.question for flag in result.flags] == ANSWERS[result.student][1]
        assert all(flag.message.startswith("`df` is given") for flag in result.flags)
