import textwrap
from dataclasses import replace

import pytest
from handed_in import ANSWERS, ASSIGNMENT, RIGHT, SETUP, WRITTEN, passing, read, solved, without

ALL = set(RIGHT)


def commented(text):
    return textwrap.indent(text, "# ", lambda line: True)


def script(cells, code, markdown):
    parts = (
        code(c["source"]) if c["cell_type"] == "code" else markdown(c["source"]) for c in cells
    )
    return "\n\n".join(parts) + "\n"


def colab(cells):
    text = script(cells, str, lambda source: f'"""{source}"""')
    # Colab joins neighbouring text cells into one string.
    return '# -*- coding: utf-8 -*-\n"""work.ipynb\n"""\n\n' + text.replace('"""\n\n"""', "\n\n")


STYLES = {
    "plain": lambda cells: script(cells, str, lambda source: ""),
    "percent": lambda cells: script(
        cells, lambda s: f"# %%\n{s}", lambda s: f"# %% [markdown]\n{commented(s)}"
    ),
    "nbconvert": lambda cells: (
        "#!/usr/bin/env python\n# coding: utf-8\n\n"
        + script(cells, lambda s: f"# In[ ]:\n\n\n{s}\n", commented)
    ),
    "colab": colab,
}


def read_script(text, assignment=ASSIGNMENT):
    return read({"work.py": text.encode()}, assignment)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("lost", [(), ("-check", "init"), ("-check", "init", "setup", "offset")])
def test_every_style_of_script_passes(style, lost):
    submission = read_script(STYLES[style](without(solved(), *lost)))
    assert passing(submission) == ALL
    assert [c.source for c in submission.cells if c.role == "given" and c.kind == "code"] == [
        SETUP,
        "offset = 10",
    ]
    assert len(submission.notes) == (2 if "setup" in lost else 0)


@pytest.mark.parametrize("style", ["percent", "nbconvert", "colab"])
def test_an_export_keeps_the_written_answer(style):
    cells = read_script(STYLES[style](solved())).cells
    assert [c.source for c in cells if c.question == "why" and c.role == "answer"] == [WRITTEN]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    "accident",
    [
        "1 / 0",
        "x = (",
        "x = [1,\n2",
        "def f(:\n    pass",
        "s = 'open",
        "if x:",
        "!ls",
        "  x = 1",
        ")",
        "x = 1 +",
    ],
)
def test_an_error_costs_only_its_statement(style, accident):
    cells = without(solved(), "-check")
    cells = [
        c | {"source": c["source"].replace("position =", f"{accident}\nposition =")} for c in cells
    ]
    assert passing(read_script(STYLES[style](cells))) == ALL


def test_headings_show_where_a_name_is_reused():
    text = "# Q1\nresult = 0\nresult = 12\n# Question 2\nresult = 0\nresult = 5\nposition = 2"
    assert passing(read_script(text)) == {"total", "largest"}


def test_an_answer_built_up_in_steps_is_tested_when_complete():
    text = f"{SETUP}\nresult = 0\nfor v in values:\n    result += v\n{ANSWERS['largest']}"
    assert passing(read_script(text)) == {"total", "largest"}


def test_questions_may_come_in_any_order():
    text = "\n".join(
        [SETUP, "offset = 10", ANSWERS["scaled"], ANSWERS["total"], ANSWERS["largest"]]
    )
    assert passing(read_script(text)) == ALL


def test_a_scripts_statements_continue_one_cell():
    text = "# %%\nresult = 1\nresult = 2\n# %%\nresult = 3\n"
    cells = read_script(text, replace(ASSIGNMENT, handout=())).cells
    assert [cell.continues for cell in cells] == [False, True, False]


def test_with_a_seed_each_answer_of_a_plain_script_starts_a_cell():
    cells = read_script(STYLES["plain"](solved()), replace(ASSIGNMENT, seed=1)).cells
    continuing = [c.source for c in cells if c.continues and c.role == "answer"]
    assert continuing == ["position = values.index(result)"]


def test_colabs_timed_cell_and_latex_are_read():
    text = (
        '"""$\\underset{x}{\\min}$\n\n# Heading"""\n\n'
        "# Commented out IPython magic to ensure Python compatibility.\n"
        "# %%time\n# result = sum(values)\n"
    )
    submission = read_script(text)
    assert passing(submission) == {"total"}
    assert [c.kind for c in submission.cells if c.number] == ["markdown", "code"]


def test_a_marker_inside_a_string_is_text():
    text = 'note = """\n# %%\n"""; result = 12\n'
    assert passing(read_script(text)) == {"total"}


@pytest.mark.parametrize("encoded", ["\ufeffresult = 12\r\n".encode(), b"# caf\xe9\nresult = 12"])
def test_a_script_saved_on_windows(encoded):
    assert passing(read({"WORK.PY": encoded})) == {"total"}
