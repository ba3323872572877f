"""The progress of `grade`: a bar in a terminal, and plain lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

Advance = Callable[[int, int], None]
LOG_EVERY_SECONDS = 15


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
