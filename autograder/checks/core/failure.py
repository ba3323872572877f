"""How a check fails, and what a failure still earns."""

import contextlib
import numbers
from collections.abc import Iterator

NOT_ANSWERED = "not answered"


class Wrong(AssertionError):
    """The work is wrong. The message is a sentence for the student.

    `mistake` is a short label with no figures in it, so that a class report can count it.
    `credit` is the share of its points, from 0 to 1, that the test still earns.
    """

    # Where the mistake is, if that is known: a cell, counted among those that run, and a line.
    place: tuple[int, int] | None = None

    def __init__(self, message: str, mistake: str = "", credit: float = 0.0) -> None:
        super().__init__(message)
        self.mistake = mistake
        self.credit = _share(credit)


@contextlib.contextmanager
def part_credit(credit: float, *mistakes: str) -> Iterator[None]:
    """Let a check that fails in this block earn `credit`: for these `mistakes`, or else for any.

    A missing answer earns nothing.
    """
    share = _share(credit)
    try:
        yield
    except Wrong as wrong:
        if wrong.mistake != NOT_ANSWERED and (not mistakes or wrong.mistake in mistakes):
            wrong.credit = share
        raise


def in_one_line(error: Exception) -> str:
    first_line = str(error).partition("\n")[0]
    return f"{type(error).__name__}: {first_line[:200]}"


def _share(credit: object) -> float:
    if isinstance(credit, numbers.Real) and 0 <= float(credit) <= 1:
        return float(credit)
    raise ValueError(f"credit is a share of the test's points, from 0 to 1, and not {credit!r}.")
