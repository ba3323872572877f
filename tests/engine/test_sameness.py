"""A grade doesn't depend on luck, on the number of jobs, on fork or on a shortcut."""

from dataclasses import replace

import pytest
from engine_kit import IMPORTS, SETUP, assignment, grade, lost, printed, submission

from autograder.engine import Engine
from autograder.model.settings import Limits

UNSEEDED = """
import random, secrets, uuid
print(np.random.rand(), np.random.default_rng().random(), random.random(), random.Random().random())
print(secrets.token_hex(4), uuid.uuid4(), list({'a', 'b', 'c', 'd'}), table.sample(4).index)
"""
CLASS = [
    submission("unseeded", {"total": UNSEEDED}),
    submission("wrong", mean="mean = 3"),
    submission("crash", {"total": "import os\nos._exit(1)"}),
    submission("endless function", double="def double(x):\n  while True: pass"),
    submission("side effect", double="def double(x):\n  table['x'] = 0\n  return 2 * x"),
]


def test_jobs_and_shortcuts_change_nothing(engine):
    with Engine(IMPORTS, jobs=1, shortcuts=False) as plain:
        assert grade(plain, CLASS) == grade(engine, CLASS)


def test_the_path_without_fork_gives_the_same_results(engine):
    with Engine(IMPORTS, jobs=2, fork=False) as without_fork:
        results = grade(without_fork, CLASS)
    assert results == grade(engine, CLASS)
    assert {student: lost(result) for student, result in results.items() if lost(result)} == {
        "wrong": {"mean"},
        "endless function": {"double"},
    }


# A wrong answer that later cells would put right, and a right one that they would spoil.
RIGHT_LATER = {
    "rebound global": ("by = 3\ndef double(x): return by * x", "by = 2"),
    "mutated list": ("by = [3]\ndef double(x): return by[0] * x", "by[0] = 2"),
    "late helper": ("def double(x): return twice(x)", "def twice(x): return 2 * x"),
    "class attribute": ("class C: by = 3\ndef double(x): return C.by * x", "C.by = 2"),
    "through globals": ("by = 3\ndef double(x): return globals()['by'] * x", "by = 2"),
    "cached": (
        "import functools\nby = 3\n@functools.cache\ndef double(x): return by * x",
        "by = 2",
    ),
    "environment": (
        "import os\ndef double(x): return int(os.environ.get('BY', 3)) * x",
        "os.environ['BY'] = '2'",
    ),
    "library's setting": (
        "import sklearn\ndef double(x): return (3 - sklearn.get_config()['assume_finite']) * x",
        "sklearn.set_config(assume_finite=True)",
    ),
    "recursion limit": (
        "import sys\ndef double(x, n=4000): return double(x, n - 1) if n else 2 * x",
        "sys.setrecursionlimit(10_000)",
    ),
    "file": ("def double(x): return int(open('by').read()) * x", "open('by', 'w').write('2')"),
}
WRONG_LATER = {
    "redefined": ("def double(x): return 2 * x", "def double(x): return 0"),
    "deleted": ("by = 2\ndef double(x): return by * x", "del by"),
    "mutated array": ("by = np.array([2])\ndef double(x): return by[0] * x", "by *= 0"),
    "patched library": (
        "import operator\ndef double(x): return operator.mul(2, x)",
        "operator.mul = min",
    ),
    "time runs out": ("def double(x): return 2 * x", "while True: pass"),
}


@pytest.mark.parametrize("name", RIGHT_LATER | WRONG_LATER)
def test_a_question_is_tested_as_the_notebook_was_at_its_place(engine, name):
    answer, later = (RIGHT_LATER | WRONG_LATER)[name]
    task = assignment(Limits(cell_seconds=5, submission_seconds=1))
    (result,) = engine.grade(task, [submission(before={"halve": later}, double=answer)], count=99)
    assert ("double" in lost(result)) == (name in RIGHT_LATER)


def test_identical_notebooks_get_one_result_wherever_they_come_in_a_class(engine):
    answer, later = RIGHT_LATER["environment"]
    twin = submission(before={"halve": later}, double=answer)
    others = [submission(str(n), double="def double(x): return 0") for n in range(8)]
    results = grade(engine, [twin, *others, replace(twin, student="last")])
    assert results["student"] == replace(results["last"], student="student")
    assert lost(results["last"]) == {"double"}


def test_without_fork_what_a_test_changes_is_undone_and_the_replay_is_free():
    work = submission(
        before={"mean": "import os, time\ntime.sleep(2)"},
        double="def double(x):\n  os.environ['TESTED'] = '1'\n  return 2 * x",
        total="total = 0 if 'TESTED' in os.environ else 10",
    )
    with Engine(IMPORTS, jobs=1, fork=False) as engine:
        # Two replays, were each charged a quarter, would take it past this limit.
        (result,) = engine.grade(assignment(Limits(submission_seconds=2.8)), [work])
    assert lost(result) == set()


@pytest.mark.parametrize("fork", [True, False])
def test_a_figure_that_one_test_leaves_open_is_not_seen_by_the_next(fork):
    work = submission(
        double="import matplotlib.pyplot as plt\ndef double(x):\n  plt.figure()\n  return 2 * x",
        total="total = 10 + len(plt.get_fignums())",
        halve="def halve(x): return 2 * len(plt.get_fignums())",
    )
    with Engine(IMPORTS, jobs=1, fork=fork) as engine:
        (result,) = engine.grade(assignment(Limits()), [work], count=99)
    assert lost(result) == {"halve"}


def test_another_seed_gives_other_numbers(engine):
    results = grade(engine, [CLASS[0], replace(CLASS[0], student="other", seed=1)])
    assert printed(results["unseeded"]) != printed(results["other"])


def with_setup(work, code):
    return (replace(work[0], source=f"{SETUP}\n{code}"), *work[1:])


def grade_with_setup(engine, code, scratch):
    task = assignment()
    task = replace(task, handout=with_setup(task.handout, code))
    work = [submission(str(n), {"mean": scratch}) for n in range(5)]
    results = grade(engine, [replace(w, cells=with_setup(w.cells, code)) for w in work], task)
    return [printed(result) for result in results.values()]


def test_given_cells_run_once_a_job(engine):
    assert len(set(grade_with_setup(engine, "import time\nwhen = time.time()", "print(when)"))) <= 2


@pytest.mark.parametrize(
    ("code", "scratch", "expected"),
    [
        ("open('made', 'w').write('1')", "print(open('made').read())", "1\n1\n"),
        ("import os\nos.mkdir('out')", "print(os.listdir('out'))", "[]\n"),
        ("file = open('data.csv', 'rb', 0)", "print(file.read(1))", "b'x'\n"),
        ("import os\nhere = os.getcwd()", "print(open(here + '/f', 'w').write('1'))", "1\n"),
        (
            "from concurrent.futures import *\npool = ThreadPoolExecutor(1)\npool.submit(int);",
            "print(pool.submit(int).result())",
            "0\n",
        ),
        ("import sys\nsys.path.append('lib')", "print(sys.path[-1])", "lib\n"),
        ("import mmap\nm = mmap.mmap(-1, 1)", "m[0] += 1\nprint(m[0])", "1\n"),
    ],
)
def test_given_cells_that_a_fork_would_get_wrong_run_for_everyone(engine, code, scratch, expected):
    assert grade_with_setup(engine, code, scratch) == [expected] * 5
