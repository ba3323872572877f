"""A grade doesn't depend on luck, on the number of jobs, on fork or on a shortcut."""

from dataclasses import replace

import pytest
from engine_kit import IMPORTS, SETUP, assignment, grade, lost, printed, submission

from autograder.engine import Engine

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
    assert len(set(grade_with_setup(engine, "import os\nwho = os.getpid()", "print(who)"))) <= 2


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
        ("import mmap\nm = mmap.mmap(-1, 1)", "m[0] += 1\nprint(m[0])", "1\n"),
    ],
)
def test_given_cells_that_a_fork_would_get_wrong_run_for_everyone(engine, code, scratch, expected):
    assert grade_with_setup(engine, code, scratch) == [expected] * 5
