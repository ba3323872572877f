"""Finds a slip by experiment: the one small edit after which the student's own code is right.

The edited code runs in a throw-away fork of the student's process, since it may loop for ever or
change the notebook's data. It is sent no expected result, and it never decides a mark.
"""

import ast
import contextlib
import dis
import functools
import io
import linecache
import multiprocessing
import os
import pickle
import signal
import sys
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from autograder.checks.core import data_edits as data
from autograder.checks.core import expression_edits as expressions
from autograder.checks.core import statement_edits as statements
from autograder.checks.core import student_process
from autograder.checks.core.calls import Call, CallResults, apply, copy_result
from autograder.checks.core.differences import native
from autograder.checks.core.edits import Edit, Source
from autograder.checks.core.failure import Wrong
from autograder.checks.core.student_process import run_in_student_process
from autograder.checks.core.values import named

# Whether these results, by the position of their call, are all right.
AreRight = Callable[[Mapping[int, Any]], bool]
# The code under test, and the other functions that it calls, which are less likely at fault.
Sources = tuple[list[Source], list[Source]]

# Several edits may have the same effect, so the likelier explanations come first.
_KINDS = (
    data.wrong_rows,
    data.wrong_column,
    expressions.wrong_axis,
    expressions.wrong_function,
    expressions.wrong_operator,
    expressions.wrong_range,
    expressions.extra_step,
    expressions.wrong_brackets,
    statements.wrong_assignment,
    expressions.wrong_order,
    expressions.wrong_variable,
    expressions.fixed_value,
    expressions.wrong_summary,
    expressions.wrong_number,
    statements.misplaced_statement,
    statements.extra_statement,
    expressions.missing_step,
)
# In seconds of processor time: for all edits, and for one call. Then on the clock, for all.
_BUDGET, _CALL_BUDGET, _LONGEST_WAIT = 1.5, 0.05, 6
_MOST_BYTES, _MOST_CANDIDATES = 10**7, 40


class Outcome(NamedTuple):
    """What an edit gave for each call. The edit at position 0 changes nothing."""

    position: int
    mistake: str
    line: str
    results: list[Any]
    digest: int


@dataclass
class Search:
    """Whether a test may search. The grader settles the marks first, in a run that may not."""

    is_allowed: bool = True
    was_wanted: bool = False


_search = Search()


@contextlib.contextmanager
def searching(is_allowed: bool) -> Iterator[Search]:
    global _search
    before, _search = _search, Search(is_allowed)
    try:
        yield _search
    finally:
        _search = before


def may_search() -> bool:
    _search.was_wanted = True
    return _search.is_allowed


def unedited_results(done: CallResults) -> list[Any]:
    """What the calls give in a fork, where they leave no trace; nothing if one raises."""
    return next((each.results for each in _tried(done, done.calls, [0])), [])


def with_repair(wrong: Wrong, done: CallResults, failing: int, are_right: AreRight) -> Wrong | None:
    """The failure with its slip and line, if one edit makes every call right.

    Only the edits that put the call at position `failing` right are tried on the others.
    """
    sifted = _tried(done, [done.calls[failing]], None) if may_search() else []
    candidates = list(_sifted(sifted, failing, are_right))
    outcomes = _tried(done, done.calls, candidates[:_MOST_CANDIDATES]) if candidates else []
    for _, mistake, line, results, _ in outcomes:
        if len(results) == len(done.calls) and _fits(are_right, dict(enumerate(results))):
            placed = Wrong(f"{str(wrong).rstrip('.')}. Look at `{line:.200}`.")
            # A test may give part credit for the symptom, which must not hang on this search.
            return Wrong(str(named(mistake[:200], placed)), wrong.mistake or mistake[:200])
    return None


def _sifted(outcomes: list[Outcome], failing: int, are_right: AreRight) -> Iterator[int]:
    """The edits that put this call right. Many give the same result, which is judged once."""
    verdicts, end = dict[int, bool](), time.monotonic() + _BUDGET
    for at, _, _, (result, *_), digest in outcomes:
        if digest not in verdicts and time.monotonic() < end:
            verdicts[digest] = _fits(are_right, {failing: result})
        if at and verdicts.get(digest):
            yield at


def _tried(done: CallResults, calls: list[Call], only: list[int] | None) -> list[Outcome]:
    try:
        found = run_in_student_process(_in_a_fork, done.subject, done.driver, calls, only)
        return [
            Outcome(int(at), str(said), str(line), list(got) or [None], int(digest))
            for at, said, line, got, digest in found
        ]
    except Exception:  # The failure stands without its cause.
        return []


def _fits(are_right: AreRight, results: Mapping[int, Any]) -> bool:
    try:
        return are_right(results)
    except Exception:  # Edited code may return anything at all.
        return False


def _in_a_fork(subject: Any, driver: Any, calls: list[Call], only: list[int] | None) -> Any:
    """In the student's process: the outcomes of the edits, or none if they can't be had."""
    if not student_process.can_fork() or not any(sources := _sources(subject)):
        return []
    function = functools.partial(driver, subject) if driver else subject
    reader, writer = multiprocessing.Pipe(duplex=False)
    with reader, writer, warnings.catch_warnings(action="ignore"):
        if not (child := os.fork()):
            try:
                sys.stdout = sys.stderr = io.StringIO()
                writer.send(list(_outcomes(sources, function, calls, only)))
            finally:
                os._exit(0)
        try:
            writer.close()
            return list(map(pickle.loads, reader.recv())) if reader.poll(_LONGEST_WAIT) else []
        finally:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def _outcomes(
    sources: Sources, function: Any, calls: list[Call], only: Collection[int] | None
) -> Iterator[bytes]:
    signal.signal(signal.SIGPROF, signal.default_int_handler)
    end, size = time.process_time() + _BUDGET, 0
    unedited = next(chain(*sources)), Edit("", {})
    for at, (source, edit) in enumerate(chain([unedited], *map(_edits, sources))):
        if time.process_time() > end or size > _MOST_BYTES or (only and at > max(only)):
            return
        if only is None or at in only:
            try:
                results = _results(source, edit, function, calls)
                digest = hash(pickle.dumps(results))
                outcome = pickle.dumps((at, edit.mistake, source.line_of(edit), results, digest))
            except BaseException:  # Most edits break the code, and the timer interrupts some.
                continue
            size += len(outcome)
            yield outcome


def _results(source: Source, edit: Edit, function: Any, calls: list[Call]) -> list[Any]:
    original, source.function.__code__ = source.function.__code__, source.compiled(edit)
    try:
        signal.setitimer(signal.ITIMER_PROF, _CALL_BUDGET * len(calls))
        return [_plain(copy_result(apply(function, call))) for call in calls]
    finally:
        source.function.__code__ = original
        signal.setitimer(signal.ITIMER_PROF, 0)


def _plain(result: Any) -> Any:
    return type(result)(map(_plain, result)) if type(result) in (tuple, list) else native(result)


def _edits(sources: list[Source]) -> Iterator[tuple[Source, Edit]]:
    """Each edit, and then each that recurs, at all of its places at once."""
    for kind in _KINDS:
        for source in sources:
            alike = defaultdict(list)
            for edit in kind(source):
                yield source, edit
                if kind is not expressions.missing_step and len(edit.changes) == 1:
                    (new,) = edit.changes.values()
                    alike[edit.mistake, new if isinstance(new, str) else ""].append(edit)
            for (mistake, _), edits in alike.items():
                if len(edits) > 1:
                    changes = {node: e.changes[node] for e in edits for node in e.changes}
                    yield source, Edit(mistake, changes)


def _sources(subject: Any) -> Sources:
    members = vars(subject).values() if isinstance(subject, type) else [subject]
    functions = [each for each in members if isinstance(each, FunctionType)]
    own = len(functions)
    for function in functions:
        for name in global_names(function.__code__):
            helper: Any = function.__globals__.get(name)
            is_own = isinstance(helper, FunctionType) and helper.__globals__ is function.__globals__
            if is_own and helper not in functions:
                functions.append(helper)
    found = list(map(_source, functions))
    return list(filter(None, found[:own])), list(filter(None, found[own:]))


def _source(function: FunctionType) -> Source | None:
    code = function.__code__
    if "-packages" in code.co_filename:
        return None
    lines = linecache.getlines(code.co_filename)
    try:
        tree = ast.parse("".join(lines))
    except SyntaxError:
        return None
    found = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.Lambda)
        and getattr(node, "name", "<lambda>") == code.co_name
        and [*getattr(node, "decorator_list", ()), node][0].lineno == code.co_firstlineno
    ]
    return Source(function, found[0], lines) if len(found) == 1 else None


def global_names(code: CodeType) -> Iterator[str]:
    for step in dis.get_instructions(code):
        if step.opname == "LOAD_GLOBAL":
            yield step.argval
        elif isinstance(step.argval, CodeType):
            yield from global_names(step.argval)
