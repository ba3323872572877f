from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.source.names import assigned_names
from autograder.source.parsing import LONGEST_PARSED
from autograder.source.statements import script_statements, statements

WHOLE = [
    "x = 1",
    "x = [\n1,\n2,\n]",
    'x = """\ny = 2\n"""',
    "@cache\ndef f():\n    return 1",
    "if x:\n    y = 1\nelse:\n    y = 2",
    "try:\n    y = 1\nexcept E:\n    pass",
    "x = 1 + \\\n2",
    "x = (5\n     %y)",
    "%matplotlib inline",
    "%time x = 1",
    "!ls \\\n  -l",
    "files = !ls",
    "len?",
    "y = await f()",
]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*WHOLE, "def f(:", "x = 1 +", "print 'a'"]), min_size=1))
def test_statements_are_found_around_syntax_errors(parts):
    assert statements("\n".join(parts)) == parts


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("x=1 ?,/\n\t\f\"'([)]\\#%!:@;\0é", max_size=40))
def test_cutting_loses_nothing(source):
    assert "\n".join(statements(source)) == source
    assert assigned_names(source) <= assigned_names(source, placeholders=True)


@pytest.mark.parametrize(
    "parts",
    [
        ["%%time", "x = 1", "y = [\n2]"],
        ["", "%matplotlib inline", "x = 1"],
        ["get_ipython().run_cell_magic('time', '', 'a = 1\\nb = 2\\n')", "c = [\n3,\n]"],
    ],
)
def test_a_magic_moves_no_line(parts):
    assert statements("\n".join(parts)) == parts


DATA = f"data = '{'x' * LONGEST_PARSED}'"
TRICKY = ["s = 'it\\'s (' # )", "def f(:", "x = 1 +", "print('a'", 's = """\n@(\n"""', "s = 'open"]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from([*WHOLE, *TRICKY]), min_size=1))
def test_a_long_script_is_cut_like_a_short_one(parts):
    assert list(script_statements("\n".join([DATA, *parts]))) == [DATA, *parts]


@pytest.mark.parametrize("count", [200, LONGEST_PARSED // 10])
def test_pasted_data_stays_one_statement_also_below_an_error(count):
    rows = "1234567890,\n" * count
    parts = ["print(1", f"x = [\n{rows}]", f'y = """\n{rows}"""', "z = 1"]
    assert list(script_statements("\n".join(parts))) == parts


@pytest.mark.parametrize("line", ["x = 1", "x = (", "x = 1 +"])
@pytest.mark.parametrize("count", [30_000, 60_000])
def test_a_script_is_cut_only_as_far_as_it_is_read(line, count):
    assert list(islice(script_statements(f"{line}\n" * count), 30)) == [line] * 30
