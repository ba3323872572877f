"""What `grade` shows in a terminal, or in a log: its progress, then its closing table."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from autograder.gradebook import Gradebook

if TYPE_CHECKING:
    from autograder.grading import Run

Advance = Callable[[int, int], None]
LOG_EVERY_SECONDS = 15


def print_closing(gradebook: Gradebook, run: "Run | None" = None) -> None:
    """Print whose score `run` moved, the class's figures, and what needs a person."""
    from rich.console import Console

    from autograder.report.closing import closing_text

    # Students' text passes through, so nothing in a string may mean anything.
    console = Console(markup=False, emoji=False, highlight=False)
    text = closing_text(console, gradebook, run)
    console.file.write(text.encode(console.encoding, "replace").decode(console.encoding))


@contextmanager
def progress_bar() -> Iterator[Advance]:
    """Yields `advance(done, total)`. Nothing is shown, on standard error, until it is called."""
    with ExitStack() as stack:
        shown: Advance | None = None

        def advance(done: int, total: int) -> None:
            nonlocal shown
            shown = shown or (_bar(stack) if sys.stderr.isatty() else _log())
            shown(done, total)

        yield advance


def _bar(stack: ExitStack) -> Advance:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = ("Grading", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4)
    task = stack.enter_context(bar).add_task("", total=None)
    return lambda done, total: bar.update(task, completed=done, total=total)


def _log() -> Advance:
    last = time.monotonic()

    def advance(done: int, total: int) -> None:
        nonlocal last
        if done == total or time.monotonic() - last >= LOG_EVERY_SECONDS:
            last = time.monotonic()
            print(f"Graded {done:,} of {total:,}", file=sys.stderr, flush=True)

    return advance
