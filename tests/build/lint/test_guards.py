"""What stops a build, and the sound notebooks that look a little like it."""

import io
import json
import zipfile

import pytest
from source_kit import (
    FUNCTION_TESTS,
    SQUARE,
    code,
    markdown,
    question,
    raw,
    saved_output,
    with_config,
    write_source,
)

from autograder.build import compile_assignment
from autograder.errors import BuildError

MEAN = "values = [1, 2, 6]\nmean = sum(value for value in values) / len(values) # SOLUTION"
MEAN_LINE = "mean = sum(value for value in values) / len(values)"
HIDDEN = "# HIDDEN\nassert square(123456) == 15241383936"


def mean_question():
    return question(solution=MEAN, tests=["mean == 3"])


def solved(solution, *tests):
    return {"cells": question(solution=solution, tests=tests or ["square(2) == 4"])}


def checked(*tests):
    return solved(SQUARE, *tests)


def functions(*tests):
    return checked(*tests) | {"config": FUNCTION_TESTS}


def shipping(name, content, cells=None):
    return {
        "cells": cells or mean_question(),
        "config": f"files: [{name}]",
        "files": {name: content},
    }


def changed(number, replacement):
    cells = question()
    cells[number - 1] = replacement
    return {"cells": cells}


def zipped(name, text):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, text)
    return buffer.getvalue()


def misspelt(marker):
    return solved(f"def square(x):\n    y = x # SOLUTION\n    return y * x {marker}")


FAULTS = {
    "letter missing": (misspelt("# SOLUTON"), "question q1, cell 4", "exactly `# SOLUTION`"),
    "letters swapped": (misspelt("# SOLUTOIN"), "cell 4", "exactly `# SOLUTION`"),
    "lower case": (misspelt("# solution"), "cell 4", "exactly `# SOLUTION`"),
    "two spaces": (misspelt("#  SOLUTION"), "cell 4", "exactly `# SOLUTION`"),
    "pair in lower case": (
        solved(
            "k = 1 # SOLUTION\ndef square(x):\n"
            "    # begin solution\n    return x * x\n    # end solution"
        ),
        "cell 4",
        "exactly `# BEGIN SOLUTION`",
    ),
    "half a pair": (
        solved("def square(x):\n    # BEGIN SOLUTON\n    return x * x\n    # END SOLUTION"),
        "cell 4",
        "in pairs",
    ),
    "marker above its line": (
        solved("k = 1 # SOLUTION\ndef square(x):\n    # SOLUTION\n    return x * x"),
        "cell 4",
        "only that line",
    ),
    "hiden": (checked("# HIDEN\nsquare(2) == 4"), "cell 7", "`# HIDDEN`"),
    "hidden on line 2": (checked("# a case\n# HIDDEN\nsquare(2) == 4"), "cell 7", "line 1"),
    "hidden after code": (checked("square(2) == 4 # HIDDEN"), "cell 7", "line 1"),
    "hidden after config": (checked(with_config("points: 1", HIDDEN)), "cell 7", "hidden: true"),
    "hiden setting": (checked(with_config("hiden: true", "square(2)")), "cell 7", "`hidden`"),
    "config unread": (
        checked('"\'"\n' + with_config("hidden: true", "square(2)")),
        "cell 7",
        "first line",
    ),
    "raw marker misspelt": (changed(6, raw("# BEGIN TEST")), "cell 6", "`# BEGIN TESTS`"),
    "marker as code": (changed(3, code("# BEGIN SOLUTION")), "cell 3", "raw cell"),
    "marker as markdown": (
        changed(1, markdown("# BEGIN QUESTION\nname: q1")),
        "cell 1",
        "raw cell",
    ),
    "block left open": (changed(5, markdown("Go on.")), "cell 6", "pair up"),
    "no name": (changed(1, raw("# BEGIN QUESTION\npoints: 1")), "cell 1", "name: q1"),
    "outside a question": ({"cells": [code("x = 1 # SOLUTION")]}, "cell 1", "outside any question"),
    "outside its block": (changed(2, code("x = 1 # SOLUTION")), "cell 2", "solution block"),
    "test outside": ({"cells": [*question(), code(HIDDEN)]}, "cell 10", "`# BEGIN TESTS`"),
    "answer outside": (changed(2, markdown("**SOLUTION:** It halves.")), "cell 2", "this solution"),
    "old format": (
        {"cells": [markdown("Do it.\n```\nBEGIN QUESTION\nname: q1\n```"), code(SQUARE)]},
        "cell 1",
        "old format",
    ),
    "last line only": (
        solved("square = (lambda x:\n    x * x) # SOLUTION"),
        "cell 4",
        "lines 1 to 2",
    ),
    "first line only": (
        solved("square = (lambda x: # SOLUTION\n    x * x)"),
        "cell 4",
        "lines 1 to 2",
    ),
    "nothing removed": (solved("def square(x):\n    return x * x"), "cell 4", "nothing is removed"),
    "no solution block": (
        {
            "cells": [
                cell for n, cell in enumerate(question(solution="square = abs")) if n not in (2, 4)
            ]
        },
        "cell 3",
        "nothing is removed",
    ),
    "in a helper": (shipping("util.py", f"values = [4]\n{MEAN_LINE}\n"), "cell 4", "util.py"),
    "in a notebook": (
        shipping(
            "old.ipynb", json.dumps({"cells": [code("def square(x):\n  return x*x")]}), question()
        ),
        "cell 4",
        "old.ipynb",
    ),
    "in an archive": (shipping("data.zip", zipped("a.py", MEAN_LINE)), "cell 4", "data.zip/a.py"),
    "the source itself": ({"config": "files: [hw.ipynb]"}, "cell 4", "hw.ipynb"),
    "test in a file": (
        shipping("notes.txt", HIDDEN, checked(HIDDEN)["cells"]),
        "cell 7",
        "notes.txt",
    ),
    "in metadata": ({"cells": mean_question(), "notes": MEAN_LINE}, "cell 4", "metadata"),
    "in cell metadata": (
        {"cells": [*mean_question(), markdown("Bye.", metadata={"was": MEAN_LINE})]},
        "cell 4",
        "metadata of cell 10",
    ),
    "in a scratch cell": ({"cells": [*mean_question(), code(MEAN_LINE)]}, "cell 4", "cell 10"),
    "in a comment": (solved(f"{MEAN}\n# {MEAN_LINE}", "mean == 3"), "cell 4", "also in cell 4"),
    "listed answers": (shipping("answers.toml", ""), "answers.toml", "`files`"),
    "private file in a public folder": (
        {
            "config": "files: [data]\nautograder_files: [data/key.csv]",
            "files": {"data/key.csv": "1"},
        },
        "data/key.csv",
        "Move it",
    ),
    "two of one name": (
        functions(*["def test_it(square):\n    assert square(2) == 4"] * 2),
        "cell 8",
        "cell 7 has a test named `test_it`",
    ),
    "two in one cell": (
        functions("def test_a(square):\n    assert square\ndef test_b(square):\n    assert 0"),
        "cell 7",
        "`test_b` would vanish",
    ),
    "returns a comparison": (
        functions("def test_it(square):\n    return square(2) == 4"),
        "cell 7",
        "`assert`",
    ),
    "returns False": (
        functions(
            "def test_it(square):\n    if square(2) != 4:\n        return False\n    assert 1"
        ),
        "cell 7",
        "`assert`",
    ),
    "isclose false": (checked("import math\nmath.isclose(square(2), 5)"), "cell 7", "is False"),
    "allclose false": (
        checked("import numpy as np\nnp.allclose([square(2)], 5)"),
        "cell 7",
        "is False",
    ),
    "partly close": (
        checked("import numpy as np\nnp.isclose([4, 5], square(2))"),
        "cell 7",
        "is False",
    ),
    "false on the way": (checked("square(2) == 5\nsquare(3) == 9"), "cell 7", "is False"),
    "was true": (
        checked(code("square(2) == 5", outputs=saved_output("True"))),
        "cell 7",
        "is False",
    ),
    "shows an address": (checked("square"), "cell 7", "every run"),
    "shows chance": (checked("import random\nrandom.random()"), "cell 7", "fix a seed"),
    "doctest raises": (checked("square(2) == 4", "cube(2)"), "question q1, cell 8", "cube"),
    "assertion fails": (
        functions("def test_it(square):\n    assert square(2) == 5, 'Not five.'"),
        "question q1, cell 7",
        "Not five.",
    ),
    "solution raises": (solved("square = 1 / 0 # SOLUTION"), "cell 4", "ZeroDivisionError"),
    "test is not Python": (checked("square(2) =="), "cell 7", "syntax"),
    "too many points": (
        {"cells": question(tests=[with_config("points: 2", "square(2)")], settings="points: 1")},
        "question q1, cell 1",
        "more than",
    ),
    "checks in a given cell": (
        changed(2, code("from autograder import checks")),
        "cell 2",
        "inside",
    ),
    "seed line without a seed": (solved(f"k = 1 # SEED\n{SQUARE}"), "cell 4", "seed: 42"),
    "file missing": ({"config": "files: [gone.csv]"}, "gone.csv", "`files`"),
    "unknown setting": ({"config": "fils: []"}, "cell 10", "fils"),
    "not YAML": ({"config": "files: [a"}, "cell 10", "YAML"),
    "plugins": ({"config": "plugins: [a.B]"}, "`plugins`", "not supported"),
    "log": ({"config": "generate: {grade_from_log: true}"}, "`grade_from_log`", "not supported"),
    "R": ({"kernelspec": {"language": "R"}}, " R", "only Python"),
}

SOUND = {
    "no space": solved("def square(x):\n    return x * x #SOLUTION"),
    "comments about solutions": solved(
        "## solution ##\n# Solution\nroot = 2  # resolution\ndef square(x):\n"
        "    # BEGIN YOUR SOLUTION\n    return x * x # SOLUTION\n    # END YOUR SOLUTION"
    ),
    "a given solution": changed(2, code("x = 6 / 3  # solution\nsize = 4  # hidden layer")),
    "marker in a string": changed(2, code("print('lines end in # SOLUTION')")),
    "a worked example": changed(2, markdown("# Solution\n\n**Solution:** divide by two.")),
    "pdf filter": changed(2, markdown("<!-- BEGIN QUESTION -->\n\nDo it.")),
    "hidden set-up": {"cells": [code("# HIDDEN\nimport math"), *question()]},
    "hidden layer in a test": checked("size = 2  # hidden\nsquare(size) == 4"),
    "gap inside a call": solved(
        "square = dict(\n    a=1,\n    f=lambda x: x * x, # SOLUTION\n)['f']"
    ),
    "every line marked": solved("square = (lambda x: # SOLUTION\n    x * x) # SOLUTION NO PROMPT"),
    "marked loop head": solved("for x in [1]: # SOLUTION\n    y = x\n" + SQUARE),
    "magics": solved("%time k = 1\n" + SQUARE),
    "False is the answer": checked("square(2) > 5", "import math\nnot math.isclose(square(2), 5)"),
    "stale output": checked(code("square(3)", outputs=saved_output("10"))),
    "hidden repeats public": checked(HIDDEN, HIDDEN.removeprefix("# HIDDEN\n")),
    "helper shares a line": shipping("util.py", "import math\nvalues = [1, 2, 6]\n"),
    "told what to type": {
        "cells": [*mean_question()[:2], markdown(f"Type `{MEAN_LINE}`."), *mean_question()[2:]]
    },
    "listed twice": {
        "config": "files: [a.csv]\nautograder_files: [a.csv]",
        "files": {"a.csv": "1"},
    },
    "same name in two questions": {
        "cells": [
            *question("q1", tests=["def test_it(square):\n    assert square(2) == 4"]),
            *question("q2", "k = 2 # SOLUTION", ["def test_it(k):\n    assert k == 2"]),
        ],
        "config": FUNCTION_TESTS,
    },
    "helper returns False": functions(
        "def test_it(square):\n    def odd(n):\n        return n % 2 == 1\n"
        "    if square is None:\n        return\n    assert odd(square(3))"
    ),
    "quotes in a message": functions(
        with_config(
            'failure_message: Say "four", don\'t stop', "def test_it(square):\n    assert square"
        )
    ),
    "tenths": {
        "cells": question(
            tests=[with_config(f"points: {n}", "square(2)") for n in (0.1, 0.2)],
            settings="points: 0.3",
        ),
        "config": "show_question_points: true",
    },
    "a given cell fails": {"cells": [code("1 + '1'"), *question()]},
    "blank test cell": checked("square(2)", ""),
    "fenced markers": {
        "cells": [
            markdown(f"```otter\n{cell['source']}\n```") if cell["cell_type"] == "raw" else cell
            for cell in question()
        ]
    },
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_stops_the_build_and_names_the_place_and_the_fix(fault, tmp_path, engine):
    source, place, fix = FAULTS[fault]
    with pytest.raises(BuildError) as raised:
        compile_assignment(write_source(tmp_path, **source), engine)
    lines = str(raised.value).partition("\n")[2].split("\n  question")
    assert place in str(raised.value)
    assert any(fix in line for line in lines)


@pytest.mark.parametrize("notebook", SOUND)
def test_a_sound_notebook_raises_no_alarm(notebook, tmp_path, engine):
    assignment = compile_assignment(write_source(tmp_path, **SOUND[notebook]), engine)
    assert assignment.questions[0].cases


@pytest.mark.parametrize("content", ["", '{"cells": [', "[]", '{"worksheets": []}'])
def test_a_file_that_is_no_notebook_is_named(content, tmp_path):
    (tmp_path / "hw.ipynb").write_text(content)
    with pytest.raises(BuildError, match=r"hw\.ipynb is not a"):
        compile_assignment(tmp_path / "hw.ipynb")
