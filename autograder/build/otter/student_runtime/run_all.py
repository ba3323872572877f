"""Lets Run All go on past a cell that a blank stopped, with a note in place of the traceback."""

import ast
import sys
from collections import defaultdict
from contextlib import suppress
from typing import Any

from .causes import NONE, blanks_behind, is_handed_out, places_of
from .handout import Handout, cell_steps, with_function_bodies
from .progress import Blanks, CellRun, Progress
from .steps import steps_of
from .wording import as_html, listed, misspelling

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
