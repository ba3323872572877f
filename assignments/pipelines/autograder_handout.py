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


start({'code': ['import otter\ngrader = otter.Notebook("pipelines.ipynb")',
          'import numpy as np\n'
          'import pandas as pd\n'
          '\n'
          'penguins = pd.read_csv("penguins.csv")\n'
          'X = penguins[["island", "bill_depth_mm", "flipper_length_mm", "body_mass_g", "sex"]]\n'
          'y = (penguins["species"] == "Chinstrap").astype(int)\n'
          'measures = penguins[["bill_length_mm", "bill_depth_mm", "flipper_length_mm", '
          '"body_mass_g"]].dropna()\n'
          '\n'
          'X.head()',
          'from sklearn.model_selection import train_test_split\n'
          '\n'
          'X_train, X_test, y_train, y_test = ...',
          'grader.check("split")',
          'from sklearn.compose import make_column_transformer\n'
          'from sklearn.impute import SimpleImputer\n'
          'from sklearn.linear_model import LogisticRegression\n'
          'from sklearn.pipeline import make_pipeline\n'
          'from sklearn.preprocessing import OneHotEncoder, StandardScaler\n'
          '\n'
          'pipeline = ...',
          'grader.check("pipeline")',
          'from sklearn.model_selection import cross_val_score\n\ncv_auc = ...\ncv_auc',
          'grader.check("cross_validate")',
          'from sklearn.ensemble import RandomForestClassifier\n'
          'from sklearn.model_selection import RandomizedSearchCV\n'
          '\n'
          'search = ...',
          'grader.check("search")',
          'def score_rows(rows):\n    ...',
          'grader.check("own_model")',
          'leaky = ...',
          'grader.check("leaks")',
          'from sklearn.cluster import KMeans\n'
          'from sklearn.preprocessing import StandardScaler\n'
          '\n'
          'cluster_labels = ...',
          'grader.check("clusters")',
          'from sklearn.decomposition import PCA\n'
          'from sklearn.preprocessing import StandardScaler\n'
          '\n'
          'projected = ...',
          'grader.check("components")'],
 'answers': [{'id': 'split-answer',
              'source': 'from sklearn.model_selection import train_test_split\n'
                        '\n'
                        'X_train, X_test, y_train, y_test = ...',
              'question': 'split',
              'title': 'Question 1: A stratified split',
              'is_checked': True},
             {'id': 'pipeline-answer',
              'source': 'from sklearn.compose import make_column_transformer\n'
                        'from sklearn.impute import SimpleImputer\n'
                        'from sklearn.linear_model import LogisticRegression\n'
                        'from sklearn.pipeline import make_pipeline\n'
                        'from sklearn.preprocessing import OneHotEncoder, StandardScaler\n'
                        '\n'
                        'pipeline = ...',
              'question': 'pipeline',
              'title': 'Question 2: A pipeline',
              'is_checked': True},
             {'id': 'cross_validate-answer',
              'source': 'from sklearn.model_selection import cross_val_score\n'
                        '\n'
                        'cv_auc = ...\n'
                        'cv_auc',
              'question': 'cross_validate',
              'title': 'Question 3: Cross-validate it',
              'is_checked': True},
             {'id': 'search-answer',
              'source': 'from sklearn.ensemble import RandomForestClassifier\n'
                        'from sklearn.model_selection import RandomizedSearchCV\n'
                        '\n'
                        'search = ...',
              'question': 'search',
              'title': 'Question 4: A randomised search',
              'is_checked': True},
             {'id': 'own_model-answer',
              'source': 'def score_rows(rows):\n    ...',
              'question': 'own_model',
              'title': 'Question 5: A model of your own',
              'is_checked': True},
             {'id': 'leaks-answer',
              'source': 'leaky = ...',
              'question': 'leaks',
              'title': 'Question 6: Spot the leaks',
              'is_checked': True},
             {'id': 'clusters-answer',
              'source': 'from sklearn.cluster import KMeans\n'
                        'from sklearn.preprocessing import StandardScaler\n'
                        '\n'
                        'cluster_labels = ...',
              'question': 'clusters',
              'title': 'Question 7: Clusters',
              'is_checked': True},
             {'id': 'components-answer',
              'source': 'from sklearn.decomposition import PCA\n'
                        'from sklearn.preprocessing import StandardScaler\n'
                        '\n'
                        'projected = ...',
              'question': 'components',
              'title': 'Question 8: Principal components',
              'is_checked': True}],
 'unfinished': ['X_train, X_test, y_train, y_test = ...',
                'pipeline = ...',
                'cv_auc = ...',
                'search = ...',
                'def score_rows(rows):\n    ...',
                'leaky = ...',
                'cluster_labels = ...',
                'projected = ...'],
 'asked': {'X_train': 'Question 1: A stratified split',
           'X_test': 'Question 1: A stratified split',
           'y_train': 'Question 1: A stratified split',
           'y_test': 'Question 1: A stratified split',
           'pipeline': 'Question 2: A pipeline',
           'cv_auc': 'Question 3: Cross-validate it',
           'forest': 'Question 4: A randomised search',
           'search': 'Question 4: A randomised search',
           'score_rows': 'Question 5: A model of your own',
           'leaky': 'Question 6: Spot the leaks',
           'cluster_labels': 'Question 7: Clusters',
           'projected': 'Question 8: Principal components'},
 'modules': [],
 'words': 'A ABCDE AUC About Always Antarctica Any B BEGIN Before Both C Chinstrap Chinstraps '
          'Choose Clusters ColumnTransformer Compute Cross D DATA E END Ecological Either Every '
          'Fill Fit For Gorman If In It Its KMeans Keep Kristen Learning Leave LogisticRegression '
          'Long Make Notebook OneHotEncoder Only PCA Palmer Part Pipelines Principal QUESTION '
          'Question ROC RandomForestClassifier RandomizedSearchCV Real Replace Research Set '
          'SimpleImputer So Split Spot StandardScaler Standardise Station Term That The This To '
          'Use Variable What Why Write X X_test X_train You _ _Type a accuracy after all among and '
          'angles another answer answering any anything are as astype at autograder average be '
          'below best bill bill_depth_mm bill_length_mm body_mass_g both by call can candidates '
          'catches categories category cells centre centres chance changes check checks choice '
          'choose choosing class classmate cluster cluster_labels clusters code coloured column '
          'columns commonest component components compose correlate cross cross_val_score '
          'cross_validate cross_validation csv cv_auc data decimals decomposition def depend depth '
          'deviation differs direction dividing do does drop dropna each earns easiest easy else '
          'encodes ensemble explain fair features filling fills fine first fit fitting five '
          'flipper_length_mm folds for forest form found four frame from gap gaps generated gets '
          'give gives grader grams grid group grows guessing hand have head here higher holds hot '
          'how html https import impute in int into ipynb is island islands it its k keep kernel '
          'label labels leak leaks leaky learn learns least leaves left len length let letters '
          'library like likelier linear_model list little logistic longer look make '
          'make_column_transformer make_pipeline matter max_depth may md mean means measured '
          'measurements measures median medians method methods millimetres mix model '
          'model_selection models modules more most moves much must n name names nearest needs '
          'never new no none not nothing np number numbering numbers numpy object of on once one '
          'only or order org others otter out over own own_model pandas part parts passing pd '
          'penguin penguins pick pipeline pipelines plans plot precision predicts prepared '
          'preprocessing prevents principal programme projected putting question quick quickly '
          'random randomised rare read_csv regression repeats replacing rest restart result '
          'returns rewards right roc_auc round row rows run s same sample say says scale scales '
          'scaling scatter scikit score score_rows scores search second see seed sends sentences '
          'setting settings sex shape share sign since six sklearn slips so something species '
          'split stable standard standardise standardised standardises start step steps stratified '
          'stratify such swamp table tables takes task ten test test_clusters_form '
          'test_components_form test_cross_validate_form test_leaks_form test_own_model_form '
          'test_pipeline_form test_search_form test_split_form testing text than that the their '
          'them then these they this those three through tidies times to too touched '
          'train_test_split training tree trees tries try two typed until use uses validate '
          'validates validating validation value values vary were what which whole will with '
          'without would y y_test y_train yet you your',
 'words_by_title': {'Question 1: A stratified split': 'A Chinstrap Leave Only Question Split X '
                                                      'X_test X_train a and are as at both check '
                                                      'five for from gaps give grader import in '
                                                      'into is model_selection of one parts '
                                                      'penguin random rows same share sklearn so '
                                                      'split stratified stratify testing that the '
                                                      'their they train_test_split training values '
                                                      'with y y_test y_train',
                    'Question 2: A pipeline': 'A ColumnTransformer In It LogisticRegression Make '
                                              'OneHotEncoder Question SimpleImputer StandardScaler '
                                              'X You a and any both categories category check '
                                              'column columns commonest compose does drop each '
                                              'encodes features fills fit for from gap gaps '
                                              'generated gives grader group have hot html https '
                                              'import impute in it its learn like linear_model '
                                              'make_column_transformer make_pipeline may median '
                                              'modules new no numbers of on one or org others own '
                                              'pipeline preprocessing row rows scale scikit sends '
                                              'sklearn stable standardises steps takes the then '
                                              'this those three through to too training value with',
                    'Question 3: Cross-validate it': 'AUC Always Any Chinstrap Cross Question ROC '
                                                     'Set The a accuracy and another answering at '
                                                     'best chance check cross_val_score '
                                                     'cross_validate cv_auc do five folds for four '
                                                     'from gets grader guessing here higher import '
                                                     'in is it little mean model_selection no of '
                                                     'over penguin pipeline right rows says score '
                                                     'sklearn so species than that the times to '
                                                     'training validate will',
                    'Question 4: A randomised search': 'A About Fit It Make Question '
                                                       'RandomForestClassifier RandomizedSearchCV '
                                                       'The a and anything average by candidates '
                                                       'check choose class columns each easiest '
                                                       'else ensemble first folds forest from '
                                                       'generated grader grid grows html https '
                                                       'import in is it its keep learn like '
                                                       'max_depth model_selection modules more '
                                                       'must needs of on only or org over pipeline '
                                                       'precision prepared putting quick quickly '
                                                       'randomised rare rewards rows sample scikit '
                                                       'search setting six sklearn so stable the '
                                                       'three too training trees tries try which '
                                                       'with you',
                    'Question 5: A model of your own': 'A AUC Chinstrap It Its Question ROC Use '
                                                       'Write X a all and any be check choosing '
                                                       'data def each filling fitting for frame '
                                                       'from gaps grader higher learn library like '
                                                       'likelier method model more must no nothing '
                                                       'number of on one or own own_model returns '
                                                       'row rows scaling score_rows settings takes '
                                                       'test the them with your',
                    'Question 6: Spot the leaks': 'A B C Choose D E Fill Fit Keep Question Set '
                                                  'Spot Standardise a all and as below best by '
                                                  'check correlate cross depth deviation features '
                                                  'gaps grader it keep label leaks leaky let '
                                                  'letters list mean medians model models of on '
                                                  'one over plans rows s score shape split '
                                                  'standard such table ten test that the then to '
                                                  'training tree validation whole with',
                    'Question 7: Clusters': 'Any Clusters KMeans Question Set StandardScaler and '
                                            'any are centre centres changes check cluster '
                                            'cluster_labels clusters each fine from gives grader '
                                            'import in its k mean means measures moves nearest '
                                            'nothing numbering of order preprocessing repeats row '
                                            'rows sklearn standardised start the to until with',
                    'Question 8: Principal components': 'Either PCA Principal Question Set '
                                                        'StandardScaler The To a and angles at '
                                                        'best by check cluster_labels coloured '
                                                        'column columns component components '
                                                        'decomposition direction each fine first '
                                                        'for found from grader have import in is '
                                                        'it left measures most of on one penguin '
                                                        'plot preprocessing principal projected '
                                                        'right row rows scatter second see sign '
                                                        'sklearn standardised the those to try two '
                                                        'vary what which you',
                    'Question 9: Why one object?': 'A BEGIN In QUESTION Question The Why _ _Type a '
                                                   'all and answer can classmate cross differs '
                                                   'does explain fills five for here how it leak '
                                                   'logistic matter more much name never nothing '
                                                   'object on once one only pipeline regression '
                                                   'replacing result rows say sentences so '
                                                   'standardises step test text than the then they '
                                                   'this three to touched training validates '
                                                   'validating were what which whole would your'}})
