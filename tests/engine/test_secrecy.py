"""What student code learns from a hidden test never comes back on a page."""

import textwrap
from dataclasses import replace

import pytest
from engine_kit import IMPORTS, function_case

from autograder.engine import Engine
from autograder.engine.protocol.messages import HIDDEN_FAILURE
from autograder.model.assignment import Assignment, Question
from autograder.model.cell import Cell
from autograder.model.settings import Limits, Settings
from autograder.model.submission import Submission

SECRET = "777003"
# How a function keeps its argument, and how later code reads it back.
STORES = {
    "variable": ("kept = []", "kept.append(x)", "kept"),
    "file": (
        "open('log', 'w')",
        "print(x, file=open('log', 'a'), flush=True)",
        "open('log').read()",
    ),
    "new file": ("import os", "open(str(x), 'w')", "os.listdir()"),
    "scratch file": ("import os", "open(f'/tmp/{x}', 'w')", "os.listdir('/tmp')"),
    "nameless file": (
        "import tempfile\nlog = tempfile.TemporaryFile('w+')",
        "log.write(str(x)); log.flush()",
        "log.seek(0) or log.read()",
    ),
    "shared memory": ("import mmap\nm = mmap.mmap(-1, 9)", "m[:6] = b'%6d' % x", "m[:]"),
    "another process": (
        "import multiprocessing\nq = multiprocessing.SimpleQueue()",
        "q.put(x)",
        "[q.get() for _ in 'abc' if not q.empty()]",
    ),
    # This one tells the grader that it is safe to fork.
    "a lying runner": (
        "import os, sys\nr, w = os.pipe()\nos.set_blocking(r, False)\nos.write(w, b'.')\n"
        "sys.modules['autograder.engine.worker.runner'].Runner._can_fork = lambda *a: True",
        "os.write(w, b'%d' % x)",
        "os.write(w, b'.') and os.read(r, 99)",
    ),
}


def shown(engine, store, sealed):
    setup, keep, read = STORES[store]
    first = f"{setup}\ndef f(x):\n  {keep}\n  return 0\ndef later(): return str({read}) * 2"
    quoting = "said = later()\nassert said == 1, f'It gave {said}.'"
    hidden = function_case("f", f"assert f({SECRET}) == 0", sealed=sealed, name="secret")
    public = function_case("later", quoting, sealed=True, hidden=False, name="public")
    after = [public, replace(public, hidden=True, name="hidden")]
    questions = (Question("a", 3, (hidden, *after)), Question("b", 2, tuple(after)))
    cells = (
        Cell("code", textwrap.dedent(first), tests_after=("a",)),
        Cell("code", "print(later())\nraise ValueError(later())", tests_after=("b",)),
    )
    task = Assignment("hw", questions, imports=IMPORTS, settings=Settings(Limits()))
    (result,) = engine.grade(task, [Submission("s", cells)])
    assert [question.score for question in result.questions] == [1, 0]
    assert all("It gave" in case.message for case in result.questions[1].cases)
    return repr((result.cells, result.notes, [question.feedback for question in result.questions]))


@pytest.mark.parametrize("sealed", [True, False])
@pytest.mark.parametrize("store", STORES)
def test_a_hidden_input_reaches_no_later_cell_or_message(engine, store, sealed):
    assert SECRET not in shown(engine, store, sealed)


def test_a_live_test_cannot_be_made_to_quote_itself(engine):
    forger = """
import sys
from autograder.engine.protocol.messages import Verdict
running = sys.modules["autograder.engine.worker.cases.running"]
running.explain = lambda error, case, folder: Verdict("failed", case.source, case.source)
def f(x): return 1
"""
    case = function_case("f", f"assert f({SECRET}) == 0, 'Not zero.'")
    task = Assignment("hw", (Question("a", 1, (case,)),))
    honest, forged = (
        next(engine.grade(task, [Submission("s", (Cell("code", code),))])).questions[0]
        for code in ("def f(x): return 1", forger)
    )
    assert honest.feedback == "Not zero."
    assert (forged.feedback, forged.cases[0].mistake) == (HIDDEN_FAILURE, "")


def test_nor_without_fork():
    with Engine(IMPORTS, fork=False) as engine:
        assert SECRET not in shown(engine, "file", sealed=True)


@pytest.mark.parametrize("sealed", [True, False])
@pytest.mark.parametrize("error", ["ValueError(x)", "type(f'E{x}', (KeyError,), {})()"])
def test_nor_its_own_tests_message(engine, error, sealed):
    case = function_case("f", f"f({SECRET})", sealed=sealed)
    work = Submission("s", (Cell("code", f"def f(x): raise {error}", number=1),))
    (result,) = engine.grade(Assignment("hw", (Question("a", 1, (case,)),)), [work])
    assert "Error (cell 1, line 1)" in result.questions[0].feedback
    assert SECRET not in result.questions[0].feedback
