import json
import random
import subprocess
import sys

import pytest

from autograder.source.names import assigned_names, defined_names, fresh_names

# Each of these runs in IPython, with the names that it leaves behind.
CELLS = {
    "a = b = 1": "a b",
    "(a, *b), c = [1, 2], 3": "a b c",
    "a: int = 1\nb: int": "a",
    "for i in [1]:\n    total = i": "i total",
    "squares = [n * n for n in range(3)]": "squares",
    "def f(x):\n    local = x\n    return local": "f",
    "class C:\n    size = 1": "C",
    "g = lambda v: (w := v)": "g",
    "if (found := 2) > 1:\n    pass": "found",
    "import os.path, json as j\nfrom math import pi as half_turn": "os j half_turn",
    "with memoryview(b'') as view:\n    pass": "view",
    "try:\n    1 / 0\nexcept ZeroDivisionError as error:\n    caught = 1": "caught",
    "match [1, 2]:\n    case [head, *tail]:\n        pass": "head tail",
    "%time timed = 1": "timed",
    "if True:\n    %time inner = 1": "inner",
    "%time long = \\\n  1\nnext_one = 2": "long next_one",
    "kept = %time 1": "kept",
    "%timeit -n1 -r1 lost = 1": "",
    "listing = !echo a": "listing",
    "text = '''\n%time quoted = 1\n'''": "text",
    "rest = (5\n    %2)": "rest",
    "get_ipython().run_line_magic('time', 'exported = 1')": "exported",
}
WHOLE_CELLS = {
    "%%time\nin_cell = 1\n%time nested = 2": "in_cell nested",
    "\n%%capture\nquiet = 1": "quiet",
    "%%timeit -n1 -r1\nlost = 1": "",
    "%%writefile module.py\nwritten = 1": "",
    "  indented = 1": "indented",
    ">>> pasted = 1": "pasted",
}
IN_IPYTHON = """
import json, sys
from IPython.core.interactiveshell import InteractiveShell
shell, found = InteractiveShell.instance(), []
for cell in json.load(sys.stdin):
    before = dict(shell.user_ns)
    shell.run_cell(cell).raise_error()
    found.append(sorted(name for name in shell.user_ns.keys() - before.keys() if name[0] != '_'))
    shell.user_ns.clear()
    shell.user_ns.update(before)
json.dump(found, open('names.json', 'w'))
"""


@pytest.mark.parametrize(("cell", "names"), (CELLS | WHOLE_CELLS).items())
def test_defined_names(cell, names):
    assert defined_names(cell) == tuple(names.split())


def test_defined_names_are_those_that_ipython_defines(tmp_path):
    rng = random.Random(0)
    cells = [*CELLS, *WHOLE_CELLS, *("\n".join(rng.sample([*CELLS], 4)) for _ in range(60))]
    subprocess.run(
        [sys.executable, "-c", IN_IPYTHON],
        input=json.dumps(cells).encode(),
        cwd=tmp_path,
        env={"IPYTHONDIR": str(tmp_path)},
        check=True,
    )
    really = json.loads((tmp_path / "names.json").read_text())
    assert [sorted(defined_names(cell)) for cell in cells] == really


def test_only_what_is_set_on_purpose_is_assigned():
    cell = "import os\nfor i in x:\n    %time a = i\nb += 1\nc = ...\nd, e = ..., ..."
    assert assigned_names(cell) == {"os", "a"}
    assert assigned_names(cell, placeholders=True) == {"os", "a", "c", "d", "e"}
    assert defined_names(cell, imports=False) == ("i", "a", "b", "c", "d", "e")


def test_a_name_that_builds_on_itself_is_not_fresh():
    assert fresh_names("x = x / 2\n%time y = x") == {"y"}


def test_a_syntax_error_hides_no_name():
    assert defined_names("import os\nx = (1 +\ndef f(:\n%time y = 2") == ("os", "x", "f", "y")


@pytest.mark.parametrize(
    "cell",
    [
        "!ls\n" * 2000 + "x = 1",
        "x = 1" + " + 1" * 900,
        "x = " + "(" * 500,
        "%time " * 900 + "\nx = 1",
    ],
    ids=["many magics", "a long sum", "deep brackets", "nested magics"],
)
def test_a_cell_that_strains_the_parser_is_still_read(cell):
    assert defined_names(cell) == ("x",)
