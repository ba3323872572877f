"""Sets up the checks. Keep this file beside your notebook; you need not read it."""

"""Finds the name that a student typed in place of the one that a question asks for.

Handouts carry a copy of this module, so it uses nothing but the standard library.
"""

from collections.abc import Collection, Iterable
from difflib import SequenceMatcher

LEAST_LIKENESS = 0.8


def near_name(wanted: str, defined: Iterable[str], expected: Collection[str] = ()) -> str | None:
    """The name among `defined` that is most likely `wanted`, misspelt, if any is.

    `expected` holds the words of the handout. A name that it uses has a meaning of its own.

    >>> near_name("accuracy", ["model", "acuracy"])
    'acuracy'
    >>> near_name("Xr_train", ["X_train"], expected={"X_train"})
    """
    own = (name for name in defined if name not in expected and not name.startswith("_"))
    scored = [(_likeness(wanted, name), name) for name in own if name != wanted]
    likeness, name = max(scored, default=(0.0, None))
    return name if likeness >= LEAST_LIKENESS else None


def _likeness(one: str, other: str) -> float:
    one, other = (name.casefold().replace("_", "") for name in (one, other))
    # The same letters in another order, as in `test_X` or `mes`.
    reordered = len(one) > 2 and sorted(one) == sorted(other)
    return max(SequenceMatcher(None, one, other).ratio(), LEAST_LIKENESS * reordered)


"""Reads code as a flat list of steps, each with the names that it reads and sets."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_MAGICS = ("run_line_magic", "run_cell_magic")


@dataclass(frozen=True)
class Step:
    """A simple statement, a whole definition, or the first line of a loop or another block."""

    node: ast.AST
    line: int
    # Equal for steps that differ only in layout and comments.
    key: str
    reads: frozenset[str]
    # The names that it gives a new value, and those whose items or attributes it sets.
    sets: frozenset[str]
    changes: frozenset[str]
    has_dots: bool


def steps_of(nodes: Iterable[ast.AST], line: int = 0) -> Iterator[Step]:
    """The steps of these statements, in order. With `line`, all are said to be on that line."""
    for node in nodes:
        if timed := _code_under_magic(node):
            yield from steps_of(timed, line or getattr(node, "lineno", 0))
            continue
        blocks = () if isinstance(node, DEFINITIONS) else _BLOCKS
        inner = [part for block in blocks for part in getattr(node, block, ())]
        head = [part for part in ast.iter_child_nodes(node) if part not in inner]
        yield _step(node, head, line or getattr(node, "lineno", 0))
        yield from steps_of(inner, line)


def _step(node: ast.AST, head: list[ast.AST], line: int) -> Step:
    parts = [part for child in head for part in ast.walk(child)]
    names = [part for part in parts if isinstance(part, ast.Name)]
    reads = {name.id for name in names if isinstance(name.ctx, ast.Load)}
    sets = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    sets |= {(p.asname or p.name).split(".")[0] for p in parts if isinstance(p, ast.alias)}
    changes = {_owner(part) for part in parts if isinstance(getattr(part, "ctx", None), ast.Store)}
    if isinstance(node, DEFINITIONS):
        reads -= sets | {part.arg for part in parts if isinstance(part, ast.arg)}
        sets, changes = {node.name}, set()
    elif isinstance(node, ast.AugAssign):
        reads |= sets
    key = f"{type(node).__name__} {getattr(node, 'name', '')} {[ast.dump(p) for p in head]}"
    changes -= {*sets, ""}
    dots = any(map(_has_dots, head))
    return Step(node, line, key, frozenset(reads), frozenset(sets), frozenset(changes), dots)


def _owner(target: ast.AST) -> str:
    while isinstance(target, ast.Attribute | ast.Subscript):
        target = target.value
    return target.id if isinstance(target, ast.Name) else ""


def _has_dots(node: ast.AST) -> bool:
    """Whether `...` stands for missing code, as it doesn't in `x[..., 0]` or `x is ...`."""
    if isinstance(node, ast.Subscript):
        return _has_dots(node.value)
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Is | ast.IsNot):
        return False
    is_dots = isinstance(node, ast.Constant) and node.value is ...
    return is_dots or any(map(_has_dots, ast.iter_child_nodes(node)))


def _code_under_magic(node: ast.AST) -> list[ast.stmt]:
    """The statements that a magic such as `%%time` was given as text."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(attr=method), [*_, ast.Constant(str(code))])):
            with suppress(SyntaxError):
                return ast.parse(code).body if method in _MAGICS else []
    return []


"""What the build recorded of the handout: its code, and which parts are left to the student."""

import ast
import builtins
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any



@dataclass(frozen=True)
class AnswerCell:
    id: str
    source: str
    # Its question's name and title.
    question: str
    title: str
    # Whether the question has a check, which will say what is missing.
    is_checked: bool


@dataclass(frozen=True)
class Handout:
    answers: tuple[AnswerCell, ...]
    # The question that asks for a name, by that name.
    asked: dict[str, str]
    # The words of the whole handout, and of each question.
    words: frozenset[str]
    words_by_title: dict[str, frozenset[str]]
    # The keys of all its steps, and of those that the solution replaces.
    steps: frozenset[str]
    unfinished: frozenset[str]

    def untouched(self, source: str) -> list[AnswerCell]:
        """The answer cells that were handed out as `source`."""
        return [cell for cell in self.answers if cell.source.split() == source.split()]


def read_handout(data: dict[str, Any]) -> Handout:
    handed_out = [step for source in data["code"] for step in cell_steps(source) or ()]
    unfinished = [step for source in data["unfinished"] for step in cell_steps(source) or ()]
    return Handout(
        tuple(AnswerCell(**cell) for cell in data["answers"]),
        data["asked"],
        frozenset(data["words"].split()),
        {title: frozenset(text.split()) for title, text in data["words_by_title"].items()},
        frozenset(step.key for step in with_function_bodies(handed_out)),
        frozenset(step.key for step in unfinished),
    )


def cell_steps(source: str) -> list[Step] | None:
    """The steps of a cell, which may use IPython's syntax; None if it has a syntax error."""
    try:
        if hasattr(builtins, "get_ipython"):
            source = builtins.get_ipython().input_transformer_manager.transform_cell(source)
        return list(steps_of(ast.parse(source).body))
    except (SyntaxError, ValueError):
        return None


def with_function_bodies(steps: Iterable[Step]) -> list[Step]:
    steps = list(steps)
    nodes = (node for step in steps for node in ast.walk(step.node))
    return [*steps, *(s for n in nodes if isinstance(n, FUNCTIONS) for s in steps_of(n.body))]


"""Follows which values are missing because a blank is not filled in yet."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace


# What is unanswered: names in backticks, or the titles of questions.
Blanks = frozenset[str]


@dataclass(frozen=True)
class Value:
    """What is known of a name's value."""

    blanks: Blanks = frozenset()
    # When the student's own code last had a part in it, in steps from the start.
    own_since: int = 0
    # A function reads these when it is called, not when it is defined.
    reads_later: frozenset[str] = frozenset()
    # It is a function or class that is exactly as it was handed out.
    is_untouched: bool = False


@dataclass(frozen=True)
class CellRun:
    """The latest run of a cell."""

    steps: Sequence[Step]
    # What to call a blank in it that has no name.
    title: str
    is_untouched: bool
    # How many steps finished, and the blanks that stopped the next one.
    finished: int
    stopped_by: Blanks = frozenset()


@dataclass(frozen=True)
class Gap:
    """Code that is missing or did not run, and sets no name, such as `...` on a line of its own."""

    when: int
    blanks: Blanks
    # The names that its cell or its question mentions, any of which it may be meant to change.
    names: frozenset[str]


@dataclass
class State:
    """The names after some steps have run."""

    handout: Handout
    values: dict[str, Value] = field(default_factory=dict)
    clock: int = 0
    gaps: tuple[Gap, ...] = ()
    # What the steps of the current cell or function have read or set.
    nearby: frozenset[str] = frozenset()
    in_function: bool = False

    def entering(self, in_function: bool) -> "State":
        """A copy in which to follow the steps of one frame."""
        return replace(self, values=dict(self.values), nearby=frozenset(), in_function=in_function)

    def reached(self, names: Iterable[str]) -> list[Value]:
        """The values of `names`, and of all that the functions among them read."""
        pending = list(names)
        for name in pending:
            pending += self.values.get(name, Value()).reads_later.difference(pending)
        return [self.values[name] for name in pending if name in self.values]

    def blanks_behind(self, names: Iterable[str]) -> Blanks:
        return frozenset().union(*(value.blanks for value in self.reached(names)))

    def own_since(self, names: Iterable[str]) -> int:
        return max((value.own_since for value in self.reached(names)), default=0)

    def is_blank(self, step: Step) -> bool:
        """Whether `step` is, or holds, a place for code that is not written yet."""
        node, is_unfinished = step.node, step.key in self.handout.unfinished
        if isinstance(node, ast.ClassDef) and node.bases and len(node.body) == 1:
            # `class Oops(Exception): ...` is complete.
            return is_unfinished or any(map(self.is_blank, with_function_bodies([step])[1:]))
        is_none = isinstance(node, ast.Assign) and ast.unparse(node.value) == "None"
        if is_unfinished and (is_none or isinstance(node, DEFINITIONS)):
            return True
        if isinstance(node, FUNCTIONS) and node.name in self.handout.asked and _is_empty(node.body):
            return True
        refusals = (part.key for part in with_function_bodies([step]) if _refuses(part))
        return step.has_dots or not self.handout.steps.isdisjoint(refusals)

    def name_of(self, step: Step, title: str) -> Blanks:
        """What to call the blank in `step`. One inside a function goes by `title`."""
        names = () if self.in_function else step.sets
        return frozenset(f"`{name}`" for name in names) or frozenset({title})

    def run(self, step: Step, title: str, forced: Blanks = frozenset()) -> None:
        """Note what `step` sets. All of that also waits for the `forced` blanks."""
        self.clock += 1
        blanks = forced
        if self.is_blank(step):
            blanks |= self.name_of(step, title)
        self.nearby |= step.reads | step.sets | step.changes
        if blanks and not step.sets:
            self._add_gap(blanks, title, self.nearby)
        own = 0 if step.key in self.handout.steps else self.clock
        if isinstance(step.node, DEFINITIONS):
            value = Value(blanks, own, step.reads, step.key in self.handout.unfinished)
        elif isinstance(step.node, ast.Import | ast.ImportFrom):
            value = Value(forced)
        else:
            read = step.reads | step.changes
            value = Value(blanks | self.blanks_behind(read), own or self.own_since(read))
        self.values |= dict.fromkeys(step.sets | step.changes, value)

    def run_cell(self, run: CellRun) -> None:
        done, rest = run.steps[: run.finished], run.steps[run.finished :]
        self.nearby = frozenset()
        for step in done:
            self.run(step, run.title)
        for step in rest if run.stopped_by else ():
            self.run(step, run.title, run.stopped_by)
        blanks = [step for step in done if self.is_blank(step)]
        if run.is_untouched and not run.stopped_by and not (blanks and all(s.sets for s in blanks)):
            # The missing code may have been meant to change anything that the cell sets up.
            for step in done:
                if not isinstance(step.node, ast.Import | ast.ImportFrom):
                    self.run(step, run.title, frozenset({run.title}))
            self._add_gap(frozenset({run.title}), run.title)
        elif run.stopped_by and not run.steps:
            self._add_gap(run.stopped_by, run.title)

    def _add_gap(self, blanks: Blanks, title: str, names: frozenset[str] = frozenset()) -> None:
        self.clock += 1
        about = self.handout.words_by_title.get(title, frozenset())
        self.gaps += (Gap(self.clock, blanks, about | names),)


class Progress:
    """The cells that have run, each as it was when it last ran."""

    def __init__(self, handout: Handout) -> None:
        self.handout = handout
        self._runs: dict[str, CellRun] = {}

    def forget(self, cell: str) -> None:
        self._runs.pop(cell, None)

    def record(self, cell: str, run: CellRun) -> None:
        self._runs[cell] = run

    def is_untouched(self, question: str) -> bool:
        """Whether its answer cells ran as handed out, and no code of the student's since."""
        titles = [cell.title for cell in self.handout.answers if cell.question == question]
        runs = list(self._runs.values())
        untouched = [at for at, run in enumerate(runs) if run.is_untouched and run.title in titles]
        if not titles or len(untouched) < len(titles):
            return False
        return all(
            step.key in self.handout.steps for run in runs[untouched[0] :] for step in run.steps
        )

    def state(self) -> State:
        state = State(self.handout)
        for run in self._runs.values():
            state.run_cell(run)
        return state


def _is_empty(body: list[ast.stmt]) -> bool:
    """Whether a function's body is only `pass`, after any docstring."""
    code = [part.value if isinstance(part, ast.Expr) else part for part in body]
    return all(isinstance(part, ast.Pass | ast.Constant) for part in code)


def _refuses(step: Step) -> bool:
    return isinstance(step.node, ast.Raise) and "NotImplementedError" in step.reads


"""Decides whether an error came of a blank, or is the student's own."""

import ast
import linecache
import traceback
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass


NONE: Blanks = frozenset()


@dataclass(frozen=True)
class Place:
    """Where one of the notebook's own frames was when the error passed through it."""

    line: int
    # The steps of its cell or function, the one that failed last.
    steps: list[Step]
    # The top-level definition that it is in, or None.
    definition: Step | None

    @property
    def defined(self) -> frozenset[str]:
        return self.definition.sets if self.definition else frozenset()

    def label(self, title: str) -> str:
        """What to call a blank here, in a cell whose question has this title."""
        return "".join(f"`{name}`" for name in self.defined) or title


def places_of(error: BaseException) -> list[Place]:
    """The error's way through the notebook's code, from the running cell inwards."""
    frames = traceback.walk_tb(error.__traceback__)
    ours = [(f.f_code, line) for f, line in frames if f.f_globals.get("__name__") == "__main__"]
    return [
        place
        for code, line in ours
        for place in _place("".join(linecache.getlines(code.co_filename)), line, code.co_name)
    ]


def _place(source: str, line: int, frame_name: str) -> Iterator[Place]:
    with suppress(SyntaxError):
        tree = ast.parse(source)
        steps, definition = _up_to(line, tree.body), None
        if steps and frame_name != "<module>" and isinstance(steps[-1].node, DEFINITIONS):
            definition = steps[-1]
            for node in ast.walk(definition.node):
                if isinstance(node, FUNCTIONS) and node.lineno <= line <= (node.end_lineno or 0):
                    steps = _up_to(line, node.body) or steps
        if steps:
            yield Place(line, steps, definition)


def _up_to(line: int, body: list[ast.stmt]) -> list[Step]:
    return [step for step in steps_of(body) if step.line <= line]


def blanks_behind(error: BaseException, places: list[Place], before: State, title: str) -> Blanks:
    """The blanks that explain `error`. `before` is the state when its cell began."""
    blanks, handout = NONE, before.handout
    missing = error.name if isinstance(error, NameError | ModuleNotFoundError) else None
    state = at_top = before
    for depth, place in enumerate(places):
        label = place.label(title)
        state = at_top.entering(place.definition is not None)
        for step in place.steps[:-1]:
            state.run(step, label)
        at_top = state if depth == 0 else at_top
        if not missing:
            blanks |= _blanks_at(place, places[depth + 1 :], state, label, error)
    if missing:
        blanks = state.blanks_behind([missing])
        failed = places[-1].steps[-1]
        if missing in handout.asked and (missing not in failed.sets or failed.key in handout.steps):
            blanks = blanks or frozenset({f"`{missing}`"})
    return blanks if blanks or isinstance(error, ImportError) else _gap_before(places, state, title)


def _blanks_at(
    place: Place, inner: list[Place], state: State, label: str, error: BaseException
) -> Blanks:
    failed = place.steps[-1]
    if state.is_blank(failed):
        return state.name_of(failed, label)
    if place.definition and state.is_blank(place.definition) and _lacks_attribute(error, place):
        return frozenset({label})
    # A function that was entered is judged by the line that failed in it.
    entered = frozenset().union(*(other.defined for other in inner))
    return state.blanks_behind(failed.reads - entered) - {f"`{name}`" for name in entered}


def _lacks_attribute(error: BaseException, place: Place) -> bool:
    """Whether a method failed on an attribute that another method left unset, or set to `...`."""
    is_unset = type(getattr(error, "obj", None)).__name__ in place.defined
    return is_unset or "ellipsis" in str(error).lower()


def _gap_before(places: list[Place], state: State, title: str) -> Blanks:
    """The blank to blame when only the handout's code failed, which works once the answers do."""
    failed = [place.steps[-1] for place in places]
    if any(step.key not in state.handout.steps for step in failed):
        return NONE
    entered = frozenset().union(*(place.defined for place in places))
    read = frozenset().union(*(step.reads for step in failed)) - entered
    own_since = state.own_since(read)
    if failed[-1].key in state.handout.unfinished and not own_since:
        return state.name_of(failed[-1], places[-1].label(title))
    # A value that the student made is to blame, unless a later gap was to change it.
    suspects = {name for name in read if state.own_since([name])} or read
    likely = [gap for gap in state.gaps if gap.when > own_since and gap.names & suspects]
    gaps = likely or (() if own_since else state.gaps)
    return gaps[-1].blanks if gaps else NONE


def is_handed_out(error: SyntaxError, handout: Handout) -> bool:
    """Whether the error is on a line of an answer cell that could not run as it was handed out."""
    broken = (cell.source for cell in handout.answers if cell_steps(cell.source) is None)
    lines = {line.strip() for source in broken for line in source.splitlines()} - {""}
    return (error.text or "").strip() in lines


"""Words a failed public test as a sentence, where Otter would show a traceback."""

import html
import linecache
import os
import re
import traceback
from collections.abc import Mapping, Sequence
from types import FrameType, ModuleType
from typing import Any

from otter.test_files.abstract_test import TestFile
from otter.test_files.exception_test import ExceptionTestFile



_DOCTEST = "<test>"
_UNTOUCHED = "Not answered yet. Fill in the question's cell and run it."
Frames = list[tuple[FrameType, int]]


def word_failures(progress: Progress, modules: Sequence[str]) -> None:
    def explain(test: Any, error: Exception, context: int = 0) -> str:
        frames = list(traceback.walk_tb(error.__traceback__))
        if in_module := _in_module(error, frames, modules):
            return in_module
        # A check that names a mistake knows better: the missing value may be an optional one.
        is_named = getattr(error, "mistake", "") not in ("", "not answered")
        if not is_named and (missing := _missing_answer(error, frames, progress)):
            return missing
        return _UNTOUCHED if progress.is_untouched(test.name) else _failure(test, error, frames)

    ExceptionTestFile._generate_error_message = explain
    ExceptionTestFile._repr_html_ = _results_as_html


def misspelling(name: str, namespace: Mapping[str, Any], handout: Handout) -> str:
    """A sentence on the name that the student seems to have used for `name`, or ""."""
    values = (other for other, value in namespace.items() if not isinstance(value, ModuleType))
    near = near_name(name, values, handout.words) if name.isidentifier() else None
    return f"You defined `{near}`: did you mean `{name}`?" if near else ""


def listed(items: Sequence[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def as_html(text: str) -> str:
    return re.sub("`(.+?)`", r"<code>\1</code>", html.escape(text))


def _missing_answer(error: Exception, frames: Frames, progress: Progress) -> str:
    """A sentence on the first answer that the test reads and that is not there, or ""."""
    namespace = frames[1][0].f_locals["global_environment"]
    code, state = frames[2][0].f_code, progress.state()
    parameters = [name for name in code.co_varnames[: code.co_argcount] if name != "env"]
    names = [*parameters, *re.findall(r"\w+", _example(frames))]
    is_worded = isinstance(error, AssertionError) and str(error) and not hasattr(error, "mistake")

    def sentence(name: str, problem: str, advice: str) -> str:
        return f"`{name}` {problem}. {misspelling(name, namespace, progress.handout) or advice}"

    for name in names:
        if namespace.get(name) is ...:
            return sentence(name, "is still `...`", "Put your answer there and run its cell.")
        if state.values.get(name, Value()).is_untouched and name in namespace:
            return sentence(name, "is not written yet", "Fill it in and run its cell.")
    for name in names:
        blanks = state.blanks_behind([name]) if namespace.get(name) is None else frozenset()
        if blanks and f"`{name}`" not in blanks:
            return f"`{name}` has no value yet. It waits for {listed(sorted(blanks))}."
    for name in parameters:
        if namespace.get(name) is None and not (is_worded and name in namespace):
            return sentence(name, "has no value yet", "Define it and run its cell.")
    if isinstance(error, NameError) and error.name:
        return sentence(error.name, "is not defined", "Define it and run its cell.")
    return ""


def _example(frames: Frames) -> str:
    """The line of a doctest or a test cell that failed, or "" for a test function."""
    if not any(frame.f_code.co_name in ("run_doctest", "run_test_cell") for frame, _ in frames):
        return ""
    lines = [line for frame, line in frames if frame.f_code.co_filename == _DOCTEST]
    return (
        linecache.getline(_DOCTEST, lines[-1]) if lines else "".join(linecache.getlines(_DOCTEST))
    )


def _in_module(error: Exception, frames: Frames, modules: Sequence[str]) -> str:
    """A sentence on an error that arose in one of the student's modules, or ""."""
    paths = {os.path.abspath(path): path for path in modules}
    steps = [(frame.f_code.co_filename, line) for frame, line in frames]
    if isinstance(error, SyntaxError):
        steps.append((error.filename or "", error.lineno or 0))
    for file, line in reversed(steps):
        if path := paths.get(os.path.abspath(file)):
            said = f"{type(error).__name__}: {getattr(error, 'msg', error)}".removesuffix(": ")
            return f"`{path}`, line {line}, raised {said}"
    return ""


def _failure(test: Any, error: Exception, frames: Frames) -> str:
    if isinstance(error, AssertionError):
        # The author's message stands in for the test's code, and for what the test expects.
        if frames[1][0].f_locals["self"].failure_message and not _is_worded(error, frames):
            return ""
        code = _example(frames) or test.source.splitlines()[frames[2][1] - 1]
        return str(error).strip() or f"This does not hold: {code.strip()}"
    if "'ellipsis'" in str(error):
        return "Part of your answer is still `...`. Fill it in and run its cell."
    theirs = [f for f, _ in frames[3:] if f.f_globals.get("__name__") == "__main__"]
    functions = [f.f_code.co_name for f in theirs if f.f_code.co_name.isidentifier()]
    subject = f"Your `{functions[-1]}`" if functions else "Checking your answer"
    return f"{subject} raised {type(error).__name__}: {error}".removesuffix(": ")


def _is_worded(error: AssertionError, frames: Frames) -> bool:
    """Whether its text is a check's, a score, or that of an `assert` in the test itself."""
    raised_in = frames[-1][0].f_code.co_filename
    is_own = (
        raised_in in (_DOCTEST, frames[2][0].f_code.co_filename) and type(error) is AssertionError
    )
    return bool(str(error)) and (is_own or hasattr(error, "credit"))


def _results_as_html(test: Any) -> str:
    if test.passed_all:
        return str(TestFile._repr_html_(test))
    texts = (
        "\n".join([result.test_case.failure_message or "", result.message.partition("\n")[2]])
        for result in test.test_case_results
        if not result.passed
    )
    items = "".join(
        f"<li style='white-space: pre-wrap'>{as_html(text.strip())}</li>"
        for text in dict.fromkeys(texts)
    )
    return f"<p><strong>{html.escape(test.name)}</strong> has not passed yet:</p><ul>{items}</ul>"


"""Lets Run All go on past a cell that a blank stopped, with a note in place of the traceback."""

import ast
import sys
from collections import defaultdict
from contextlib import suppress
from typing import Any


_STYLE = "padding: 6px 12px; border-left: 4px solid #eaa62b; background: #eaa62b22"
_UNNAMED = "a `...` in your code"


def excuse_blanks(shell: Any, progress: Progress) -> None:
    watcher = _Watcher(shell, progress)
    shell.events.register("pre_run_cell", watcher.before)
    shell.events.register("post_run_cell", watcher.after)
    # Every error passes through here, even one that IPython meets before it compiles the cell.
    shell._showtraceback = watcher.show
    shell.ast_transformers.append(_StopBlankLoops(progress.handout))


class _Watcher:
    def __init__(self, shell: Any, progress: Progress) -> None:
        self.shell, self.progress, self.handout = shell, progress, progress.handout
        self.show_as_usual = shell._showtraceback
        self.source = self.cell = self.title = ""
        # A magic such as %%capture runs a cell within the cell.
        self.depth = 0
        self.excused: BaseException | None = None
        self.stopped_by = NONE

    def before(self, info: Any) -> None:
        self.depth += 1
        if self.depth > 1:
            return
        self.source, self.excused, self.stopped_by = info.raw_cell, None, NONE
        self.cell = getattr(info, "cell_id", None) or self.source
        self.progress.forget(self.cell)
        same = [cell for cell in self.handout.answers if cell.id == self.cell]
        titles = {cell.title for cell in same or self.handout.untouched(self.source)}
        self.title = titles.pop() if len(titles) == 1 else _UNNAMED

    def show(self, kind: Any, error: Any, lines: list[str]) -> None:
        blanks = NONE
        with suppress(Exception):  # A fault of ours must not hide the student's traceback.
            blanks = self._blanks_behind(error) if isinstance(error, Exception) else NONE
        if not blanks:
            self.show_as_usual(kind, error, lines)
            return
        self.excused, self.stopped_by = error, blanks
        # The file may be one that no answer writes, so its name must not be lost.
        file = f", with no file `{error.filename}`" if isinstance(error, FileNotFoundError) else ""
        self._note(blanks, f"This cell stopped early{file}. Run it again once that is done.")

    def after(self, result: Any) -> None:
        self.depth = max(self.depth - 1, 0)
        if result is None:
            return
        error = result.error_before_exec or result.error_in_exec
        if error is not None and error is self.excused:
            result.error_before_exec = result.error_in_exec = None
        if self.depth or not self.source:
            return
        steps, untouched = cell_steps(self.source) or [], self.handout.untouched(self.source)
        error = error or self.excused
        places = places_of(error) if error else []
        failed_line = places[0].steps[-1].line if places else sys.maxsize
        finished = sum(step.line < failed_line for step in steps)
        run = CellRun(steps, self.title, bool(untouched), finished, self.stopped_by)
        self.progress.record(self.cell, run)
        if not error and any(not cell.is_checked for cell in untouched):
            self._note(frozenset({self.title}))

    def _blanks_behind(self, error: Exception) -> Blanks:
        if places := places_of(error):
            return blanks_behind(error, places, self.progress.state(), self.title)
        if not isinstance(error, SyntaxError):
            # The cell ran, but its last value could not be shown.
            shown = (cell_steps(self.source) or [])[-1:]
            return self.progress.state().blanks_behind(name for s in shown for name in s.reads)
        is_unfinished = self.handout.untouched(self.source) or is_handed_out(error, self.handout)
        return frozenset({self.title}) if is_unfinished else NONE

    def _note(self, blanks: Blanks, advice: str = "") -> None:
        names = [blank.strip("`") for blank in sorted(blanks)]
        hints = [misspelling(name, self.shell.user_ns, self.handout) for name in names]
        opening = f"Not answered yet: {_by_question(blanks, self.handout)}."
        text = " ".join(filter(None, [opening, *hints, advice]))
        markup = f'<div style="{_STYLE}">{as_html(text)}</div>'
        self.shell.display_pub.publish({"text/plain": text, "text/html": markup})


def _by_question(blanks: Blanks, handout: Handout) -> str:
    """The blanks in the handout's order, as in "`a` and `b` (Question 1); Question 2"."""
    order = {f"`{name}`": at for at, name in enumerate(handout.asked)}
    names = defaultdict(list)
    for blank in sorted(blanks, key=lambda blank: (order.get(blank, len(order)), blank)):
        names[handout.asked.get(blank.strip("`"), "")].append(blank)
    others = [blank for blank in names.pop("", []) if blank not in names]
    return "; ".join([*(f"{listed(group)} ({title})" for title, group in names.items()), *others])


class _StopBlankLoops(ast.NodeTransformer):
    """Makes a `while` loop raise an error if it is as handed out, when it might never end."""

    def __init__(self, handout: Handout) -> None:
        cells = (cell_steps(cell.source) or [] for cell in handout.answers)
        nodes = (step.node for steps in cells for step in with_function_bodies(steps))
        loops = (node for node in nodes if isinstance(node, ast.While))
        self.blank = {ast.dump(n) for n in loops if any(s.has_dots for s in steps_of([n]))}

    def visit_While(self, node: ast.While) -> ast.AST:
        if ast.dump(node) not in self.blank:
            return self.generic_visit(node)
        dots = next(step.node for step in steps_of([node]) if step.has_dots)
        refusal = ast.Raise(ast.Name("NotImplementedError", ast.Load()))
        return ast.fix_missing_locations(ast.copy_location(refusal, dots))


"""Keeps the checks working in a notebook that was renamed or copied."""

import os
import sys
from pathlib import Path
from typing import Any

import otter


def follow_renames() -> None:
    otter.Notebook._notebook = property(_current_name, _set_first_name)


def _set_first_name(grader: Any, name: str | None) -> None:
    grader._first_name = name


def _current_name(grader: Any) -> str | None:
    """The open notebook if it is a copy of the handout, or else the newest that is."""
    name: str | None = grader._first_name
    files = sorted(Path().glob("*.ipynb"), key=os.path.getmtime, reverse=True)
    copies = [file.name for file in files if f'Notebook(\\"{name}'.encode() in file.read_bytes()]
    in_vs_code = getattr(sys.modules["__main__"], "__vsc_ipynb_file__", "")
    opened = os.path.basename(in_vs_code or os.getenv("JPY_SESSION_NAME", ""))
    return opened if opened in copies else next(iter(copies), name)


"""Has the checks see the student's modules as last saved, and the export include them."""

import contextlib
import functools
import importlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import otter


def export_with(paths: Sequence[str]) -> None:
    export = otter.Notebook.export

    @functools.wraps(export)
    def export_with_modules(grader: Any, *args: Any, files: Any = None, **options: Any) -> Any:
        listed = [Path(file) for file in files or ()]
        missing = [p for p in paths if not any(map(Path(p).is_relative_to, listed))]
        files = [*(files or ()), *filter(os.path.exists, missing)]
        return export(grader, *args, files=files, **options)

    otter.Notebook.export = export_with_modules


class Reloader:
    """Reloads the modules before a check, if one was edited and `%autoreload` is not in use."""

    def __init__(self, shell: Any, paths: Sequence[str]) -> None:
        self.shell, self.files = shell, [Path(path).resolve() for path in paths]
        # What each file held when it was last imported.
        self.saved: dict[Path, bytes] = {}
        shell.events.register("pre_run_cell", self.before)
        shell.events.register("post_run_cell", self.after)

    def after(self, result: Any = None) -> None:
        for file in self._loaded().keys() - self.saved.keys():
            self.saved[file] = file.read_bytes()

    def before(self, info: Any) -> None:
        extensions = self.shell.extension_manager.loaded
        if "grader." not in info.raw_cell or any("autoreload" in name for name in extensions):
            return
        for file, module in self._loaded().items():
            if (text := file.read_bytes()) != self.saved.get(file, text):
                try:
                    self._reload(module)
                except Exception:
                    print(f"{file.name} can't be imported, so this checks its earlier version.")
                    self.shell.showtraceback()
                else:
                    self.saved[file] = text

    def _loaded(self) -> dict[Path, ModuleType]:
        stems = {file.stem for file in self.files}
        alike = (m for name, m in list(sys.modules.items()) if name.rpartition(".")[2] in stems)
        found = {Path(getattr(m, "__file__", None) or "").resolve(): m for m in alike}
        return {file: found[file] for file in self.files if file in found and file.exists()}

    def _reload(self, module: ModuleType) -> None:
        # Python would trust its compiled copy after an edit of the same size in the same second.
        with contextlib.suppress(OSError, AttributeError, TypeError):
            os.remove(module.__spec__.cached)  # type: ignore[union-attr, arg-type]
        old = dict(vars(module))
        new = vars(importlib.reload(module))
        defined = {id(v): name for name, v in old.items() if isinstance(v, FunctionType | type)}
        for names in (self.shell.user_ns, *map(vars, self._loaded().values())):
            for name, value in list(names.items()):
                is_imported = not name.startswith("__") and name in old and old[name] is value
                if (original := name if is_imported else defined.get(id(value))) in new:
                    names[name] = new[original]


"""Lets `grader.export` finish its zip on a machine that can't make a PDF."""

import warnings
from functools import partial, wraps
from typing import Any

import otter


def export_without_failed_pdf() -> None:
    export = otter.Notebook.export

    @wraps(export)
    def exporting(*args: Any, **options: Any) -> Any:
        from unittest.mock import patch

        from otter.check import notebook

        make_pdf = partial(_pdf_or_note, notebook.export_notebook)
        with patch.object(notebook, "export_notebook", make_pdf), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Could not locate a PDF")
            return export(*args, **options)

    otter.Notebook.export = exporting


def _pdf_or_note(make_pdf: Any, *args: Any, **options: Any) -> Any:
    try:
        return make_pdf(*args, **options)
    except Exception as error:  # LaTeX, pandoc and Chromium each fail in their own way.
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        print(
            f"No PDF could be made: {cause}\nThe zip has your notebook without one. "
            "If your course asks for a PDF, print the notebook to a PDF file."
        )
        return None


"""Puts the parts above to work."""

import builtins
from typing import Any



def start(description: dict[str, Any]) -> None:
    progress = Progress(read_handout(description))
    follow_renames()
    export_without_failed_pdf()
    word_failures(progress, description["modules"])
    if hasattr(builtins, "get_ipython"):
        excuse_blanks(builtins.get_ipython(), progress)
    if modules := description["modules"]:
        export_with(modules)
        if hasattr(builtins, "get_ipython"):
            Reloader(builtins.get_ipython(), modules)


start({'code': ['import otter\ngrader = otter.Notebook("naive-bayes.ipynb")',
          'import matplotlib.pyplot as plt\n'
          'import numpy as np\n'
          'import pandas as pd\n'
          'from sklearn.naive_bayes import GaussianNB\n'
          '\n'
          'pima = pd.read_csv("pima.csv")\n'
          'pima = pima[pima["BMI"] > 0]  # A BMI of 0 stands for a missing measurement.\n'
          'train, test = pima[pima.index % 4 != 0], pima[pima.index % 4 == 0]\n'
          '\n'
          'y_train, y_test = train["Outcome"].to_numpy(), test["Outcome"].to_numpy()\n'
          'X_train, X_test = train[["BMI", "Age"]].to_numpy(), test[["BMI", "Age"]].to_numpy()\n'
          'X_train_all = train.drop(columns="Outcome").to_numpy()\n'
          'X_test_all = test.drop(columns="Outcome").to_numpy()\n'
          '\n'
          '# A grid over BMI and age, for contour plots.\n'
          'bmi_grid, age_grid = np.meshgrid(np.linspace(10, 65, 60), np.linspace(5, 80, 60))\n'
          '\n'
          'train.head()',
          'def draw_patients(ax, X, y):\n'
          '    """Draw patients by BMI and age: class 0 in blue, class 1 in orange."""\n'
          '    X, y = np.asarray(X), np.asarray(y)\n'
          '    for label, name in enumerate(["no diabetes", "diabetes"]):\n'
          '        ax.scatter(*X[y == label].T, s=10, alpha=0.45, color=f"C{label}", label=name)\n'
          '    ax.legend(loc="upper right")\n'
          '\n'
          '\n'
          'fig, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")\n'
          'draw_patients(left, X_train, y_train)\n'
          'left.set(title="The training rows", xlabel="BMI", ylabel="Age (years)")\n'
          '\n'
          'build = train.loc[train["SkinThickness"].between(1, 70), ["SkinThickness", '
          '"BMI"]].to_numpy()\n'
          'centre = build.mean(axis=0)\n'
          'right.scatter(*build.T, s=10, alpha=0.45, color="0.55")\n'
          'for letter, offset in {"A": (18, 9), "B": (-9, 18)}.items():\n'
          '    right.plot(*np.transpose([centre, centre + offset]), "o-", color="C3")\n'
          '    right.annotate(letter, centre + offset, (6, 4), textcoords="offset points", '
          'weight="bold", size=13)\n'
          'right.set(title="Equally far from the mean?", xlabel="Skinfold (mm)", ylabel="BMI", '
          'aspect="equal")\n'
          'plt.show()',
          'generative = ...',
          'grader.check("kinds")',
          'def euclidean(a, b):\n    ...',
          'grader.check("euclidean")',
          'def mahalanobis(x, mean, covariance):\n    ...',
          'grader.check("mahalanobis")',
          'for letter, offset in {"A": (18, 9), "B": (-9, 18)}.items():\n'
          '    straight = euclidean(centre + offset, centre)\n'
          '    allowing_for_spread = mahalanobis(centre + offset, centre, np.cov(build.T))\n'
          '    print(f"{letter}: Euclidean {np.round(straight, 1)}, Mahalanobis '
          '{np.round(allowing_for_spread, 1)}")',
          'def class_parameters(X, y):\n    ...',
          'grader.check("parameters")',
          'density_figure, density_ax = plt.subplots(figsize=(6, 4.5))\n'
          'draw_patients(density_ax, X_train, y_train)\n'
          '...\n'
          'plt.show()',
          'grader.check("contours")',
          'def sample_patients(priors, means, variances, n):\n    ...',
          'grader.check("sampling")',
          'def log_scores(x, priors, means, variances):\n    ...',
          'grader.check("log_scores")',
          'class NaiveBayes:\n'
          '    def fit(self, X, y):\n'
          '        ...\n'
          '        return self\n'
          '\n'
          '    def predict(self, X):\n'
          '        ...',
          'grader.check("classifier")',
          'ours_two = ...\ntheirs_two = ...\naccuracy_two = ...',
          'grader.check("two_features")',
          'ours_all = ...\ntheirs_all = ...\naccuracy_all = ...',
          'grader.check("all_features")',
          'print(f"Always answering \'no diabetes\': accuracy {1 - y_test.mean():.3f}")\n'
          'for title, ours, theirs, rows, share in [\n'
          '    ("BMI and age", ours_two, theirs_two, X_test, accuracy_two),\n'
          '    ("All features", ours_all, theirs_all, X_test_all, accuracy_all),\n'
          ']:\n'
          '    same = np.count_nonzero(ours.predict(rows) == theirs.predict(rows))\n'
          '    print(f"{title}: accuracy {share:.3f}; agrees with GaussianNB on {same} of '
          '{len(rows)} patients")',
          'fig, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), sharex=True, sharey=True)\n'
          'risk = theirs_two.predict_proba(np.c_[bmi_grid.ravel(), age_grid.ravel()])[:, '
          '1].reshape(bmi_grid.shape)\n'
          'draw_patients(left, X_train, y_train)\n'
          'left.contour(bmi_grid, age_grid, risk, [0.1, 0.3, 0.5, 0.7], colors=["0.55", "0.55", '
          '"black", "0.55"]).clabel()\n'
          'left.set(title="Real patients, and the probability of diabetes", xlabel="BMI", '
          'ylabel="Age (years)")\n'
          'draw_patients(right, *sample_patients(theirs_two.class_prior_, theirs_two.theta_, '
          'theirs_two.var_, len(y_train)))\n'
          'right.set(title="Invented patients", xlabel="BMI")\n'
          'plt.show()'],
 'answers': [{'id': 'kinds-answer',
              'source': 'generative = ...',
              'question': 'kinds',
              'title': 'Question 1: Generative or discriminative?',
              'is_checked': True},
             {'id': 'euclidean-answer',
              'source': 'def euclidean(a, b):\n    ...',
              'question': 'euclidean',
              'title': 'Question 2: Euclidean distance',
              'is_checked': True},
             {'id': 'mahalanobis-answer',
              'source': 'def mahalanobis(x, mean, covariance):\n    ...',
              'question': 'mahalanobis',
              'title': 'Question 3: Mahalanobis distance',
              'is_checked': True},
             {'id': 'parameters-answer',
              'source': 'def class_parameters(X, y):\n    ...',
              'question': 'parameters',
              'title': 'Question 4: Priors, means and variances',
              'is_checked': True},
             {'id': 'contours-answer',
              'source': 'density_figure, density_ax = plt.subplots(figsize=(6, 4.5))\n'
                        'draw_patients(density_ax, X_train, y_train)\n'
                        '...\n'
                        'plt.show()',
              'question': 'contours',
              'title': 'Question 5: Draw the two densities',
              'is_checked': True},
             {'id': 'sampling-answer',
              'source': 'def sample_patients(priors, means, variances, n):\n    ...',
              'question': 'sampling',
              'title': 'Question 6: Invent some patients',
              'is_checked': True},
             {'id': 'log_scores-answer',
              'source': 'def log_scores(x, priors, means, variances):\n    ...',
              'question': 'log_scores',
              'title': 'Question 7: Scores in logs',
              'is_checked': True},
             {'id': 'classifier-answer',
              'source': 'class NaiveBayes:\n'
                        '    def fit(self, X, y):\n'
                        '        ...\n'
                        '        return self\n'
                        '\n'
                        '    def predict(self, X):\n'
                        '        ...',
              'question': 'classifier',
              'title': 'Question 8: A classifier class',
              'is_checked': True},
             {'id': 'two_features-answer',
              'source': 'ours_two = ...\ntheirs_two = ...\naccuracy_two = ...',
              'question': 'two_features',
              'title': 'Question 9: BMI and age',
              'is_checked': True},
             {'id': 'all_features-answer',
              'source': 'ours_all = ...\ntheirs_all = ...\naccuracy_all = ...',
              'question': 'all_features',
              'title': 'Question 10: All eight features',
              'is_checked': True}],
 'unfinished': ['generative = ...',
                'def euclidean(a, b):\n    ...',
                'def mahalanobis(x, mean, covariance):\n    ...',
                'def class_parameters(X, y):\n    ...',
                '...',
                'def sample_patients(priors, means, variances, n):\n    ...',
                'def log_scores(x, priors, means, variances):\n    ...',
                'class NaiveBayes:\n'
                '    def fit(self, X, y):\n'
                '        ...\n'
                '        return self\n'
                '\n'
                '    def predict(self, X):\n'
                '        ...',
                'ours_two = ...',
                'theirs_two = ...',
                'accuracy_two = ...',
                'ours_all = ...',
                'theirs_all = ...',
                'accuracy_all = ...'],
 'asked': {'generative': 'Question 1: Generative or discriminative?',
           'euclidean': 'Question 2: Euclidean distance',
           'mahalanobis': 'Question 3: Mahalanobis distance',
           'class_parameters': 'Question 4: Priors, means and variances',
           '_': 'Question 5: Draw the two densities',
           'grid': 'Question 5: Draw the two densities',
           'mu': 'Question 5: Draw the two densities',
           'sample_patients': 'Question 6: Invent some patients',
           'log_scores': 'Question 7: Scores in logs',
           'NaiveBayes': 'Question 8: A classifier class',
           'ours_two': 'Question 9: BMI and age',
           'theirs_two': 'Question 9: BMI and age',
           'accuracy_two': 'Question 9: BMI and age',
           'ours_all': 'Question 10: All eight features',
           'theirs_all': 'Question 10: All eight features',
           'accuracy_all': 'Question 10: All eight features'},
 'modules': [],
 'words': 'A ABCDE Age Akimel All Always Arizona B BEGIN BMI Bayes Before But C C0 C1 C3 '
          'Classifying Compare Compute Contours D DATA Diabetes Digestive Diseases Dividing Do Don '
          'Draw E END Each Equally Euclidean Every Explain Find Fit Fitting For Gaussian '
          'GaussianNB Generative How In Institute Invent Invented It K Kidney Label Later '
          'Logarithms Logistic MAP Mahalanobis Naive NaiveBayes National None Notebook Notice Now '
          'NumPy O One Outcome P Part Passing Pima Priors Put QUESTION Question Real Replace SciPy '
          'Scores Set Sigma SkinThickness Skinfold Smith So T The Then These They To True Two US '
          'Use Variables We What With Write X X_test X_test_all X_train X_train_all Your _ _Type a '
          'a_j about above accuracy accuracy_all accuracy_two add after age age_grid agree agrees '
          'al all all_features allowed allowing_for_spread allows alpha among an and annotate '
          'another answer answering answers any apart arange are arguments arise array arrays as '
          'asarray ask asks aspect assert assumption autograder ax axes axis b b_j back bayes be '
          'bell below between black blue bmi_grid body bold bonus both boundary build but by c c_ '
          'call can case catches causes cells centre change check checks choice choose cj clabel '
          'class class_parameters class_prior_ classes classifier classifies clear clip code '
          'collected color colors columns come common community compare comparison computer '
          'constrained contour contours costs could count_nonzero counts cov covariance csv curve '
          'curves d d_M data decision def denominator densities density density_ax density_figure '
          'depends describe developed deviations diabetes difference different diffuse dimensional '
          'discriminative distance distances divided do does draw draw_patients drop each earlier '
          'earns eight ellipses enumerate equal estimate et euclidean even every exactly exp f far '
          'feature features fig figsize filter fine finite fit fits fitted five floats for forgets '
          'form formula forwards fourth frac from full function functions generative get gets give '
          'given gives grader grid groups hand has hasattr have head held here hold homework how '
          'idea if implementations import in independent independently index integers into invent '
          'invented ipynb is isinstance it items its j keep kernel kinds label labels largest last '
          'layout learn learns leave left legend len length letter letters levels like likely '
          'linspace list loc log log_scores logarithm logarithms logistic logs look looks made '
          'mahalanobis mail make makes many mass matplotlib matrix maximum may md mean means '
          'measurement meshgrid mid missing mistake mm model models more mu mu_ much must n naive '
          'naive_bayes name names natural near nearest need needs network neural new no none not '
          'nothing np number numbers numpy o object occur occurs odham of off offset often on once '
          'one ones only options or orange order ordinary other otter ours ours_all ours_two out '
          'output over own p pandas parameters part patient patients pd penalty photograph pi pi_c '
          'picks picture pieces pima plot plots plt points positions posteriori predict '
          'predict_proba predicted print prior priors probabilities probability prod_j produced '
          'product put pyplot question questions random ravel reaches read_csv readable ready real '
          'records regression replacing reshape restart result return returns right risk round '
          'rounds row rows rule run s same sample sample_patients sampling says scatter scikit '
          'score see seed self sentences set shape shaped share sharex sharey she should show '
          'shows sigma simple size sklearn slips small so some something soon spam split spread '
          'sqrt squared standard stands still stores story straight subplots such sum sum_j t '
          'takes tell term terms test test_all_features_form test_classifier_form '
          'test_contours_form test_euclidean_form test_kinds_form test_log_scores_form '
          'test_mahalanobis_form test_parameters_form test_sampling_form test_two_features_form '
          'tested testing text textcoords than that the their theirs theirs_all theirs_two them '
          'then these theta_ they this those three through tie tilted times title to to_numpy '
          'together too top train trained training transpose tree tuple turn two two_features '
          'typed typical unchanged unique until unusual up upper use used useful value values var_ '
          'variance variances vary very way we weight what which who whole whose why will winner '
          'with within women word wrong x x_j xlabel y y_test y_train years yes yet ylabel you '
          'your yourself zip',
 'words_by_title': {'Question 1: Generative or discriminative?': 'A B BMI C D E Generative '
                                                                 'Logistic Question Set a about '
                                                                 'age all and as asks bell below '
                                                                 'check class decision density '
                                                                 'diabetes discriminative each '
                                                                 'features filter fits function '
                                                                 'generative given grader how in '
                                                                 'is it kinds label learns letters '
                                                                 'list mail model models much '
                                                                 'network neural no occurs of '
                                                                 'often or other output patients '
                                                                 'photograph probability questions '
                                                                 'reaches regression s shaped '
                                                                 'share spam stores such that the '
                                                                 'to trained tree until which word '
                                                                 'yes',
                    'Question 2: Euclidean distance': 'Euclidean Question Write a arrays b check '
                                                      'def dimensional distance euclidean for '
                                                      'grader length of one same the two',
                    'Question 3: Mahalanobis distance': 'For Mahalanobis Question Sigma Write and '
                                                        'check covariance d def distance features '
                                                        'grader have is length mahalanobis matrix '
                                                        'mean the times x',
                    'Question 4: Priors, means and variances': 'Dividing K Priors Question The '
                                                               'With Write X and any are arrays be '
                                                               'both by can check class_parameters '
                                                               'classes d def features fine grader '
                                                               'has have in labels length means n '
                                                               'np numbers of or order other '
                                                               'parameters priors put returns '
                                                               'shape so the three two unique '
                                                               'variance variances which whole '
                                                               'within y',
                    'Question 5: Draw the two densities': 'C0 C1 Contours Draw Find Label Notice '
                                                          'Question The Then X_train age_grid and '
                                                          'are assumption axes bmi_grid both c '
                                                          'call check class colors contour '
                                                          'contours densities density density_ax '
                                                          'density_figure draw draw_patients each '
                                                          'ellipses figsize fine for grader is '
                                                          'keep levels logarithm mid naive none of '
                                                          'on one options or over p parameters '
                                                          'patients picture plt readable s show '
                                                          'subplots that the tilted too two with x '
                                                          'y_train',
                    'Question 6: Invent some patients': 'Don Each Invent K Question To Use Write X '
                                                        'a an and any array as bell check class '
                                                        'classes clip counts curve d def draw each '
                                                        'feature forwards from grader '
                                                        'independently is its means model n none '
                                                        'number of or patients priors '
                                                        'probabilities random returns round row s '
                                                        'sample sample_patients sampling seed '
                                                        'shape so some story t tell that the then '
                                                        'to values variances vary which with y',
                    'Question 7: Scores in logs': 'For It K Question Scores Use Write a above an '
                                                  'and array check class classes d def each even '
                                                  'every far finite for formula from give grader '
                                                  'in is it keep length log_scores logarithms logs '
                                                  'means must natural numbers of one patient '
                                                  'priors returns term the value variances who '
                                                  'with x',
                    'Question 8: A classifier class': 'A Fitting MAP NaiveBayes Put Question The X '
                                                      'a and another any are as be by change check '
                                                      'class classifier def each earlier fit for '
                                                      'forgets from grader in is label labels '
                                                      'learn learns like model must need not '
                                                      'object occur of on one parameters pieces '
                                                      'predict return returns row rows rule scikit '
                                                      'self so that the these those together used '
                                                      'which y',
                    'Question 9: BMI and age': 'BMI Fit GaussianNB NaiveBayes Question Set X_train '
                                               'a accuracy_two age and call check gets grader it '
                                               'model of on ours_two right rows same share test '
                                               'that the theirs_two to two_features y_train your',
                    'Question 10: All eight features': 'All Do Question Your accuracy_all all '
                                                       'all_features and change check class eight '
                                                       'features grader make need no ours_all same '
                                                       'should the theirs_all to with',
                    'Question 11: What does the model get wrong?': 'BEGIN Compare Explain In '
                                                                   'QUESTION Question What _ _Type '
                                                                   'a and answer assumption be can '
                                                                   'causes classifier clear '
                                                                   'comparison could describe '
                                                                   'difference does five get have '
                                                                   'here invented it logistic made '
                                                                   'model not of one ones patients '
                                                                   'real regression replacing '
                                                                   'sentences still text that the '
                                                                   'this three to useful why with '
                                                                   'wrong you your'}})
