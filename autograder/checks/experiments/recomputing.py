"""Whether a right answer was computed: its check is made again on a notebook with other rows."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from autograder.checks.core.failure import Wrong
from autograder.checks.core.values import close, is_named, named
from autograder.checks.experiments import lab
from autograder.checks.experiments.origins import origin_of, typed
from autograder.checks.experiments.slips import explained
from autograder.checks.experiments.splits import Rows, Split

NOT_COMPUTED = "not computed from the data"


@dataclass(frozen=True)
class Answer:
    """A value, the comparison that it must pass, and the student's rows that it depends on."""

    value: Any
    compare: Callable[[Any], None]
    name: str
    # The rows to change, or None for no experiment, and what a message calls them.
    rows: Rows | None
    rows_title: str
    # The rest of their split, which must stay as it is.
    others: Rows | None = None
    # Whether to begin with values out of range, which show in any statistic.
    far_first: bool = False
    # Whether it is a class learnt from the rows, which mixing them may well leave as it is.
    is_one_label: bool = False
    # Whether the comparison is quick enough to be made for each edit of the student's cell.
    is_quick: bool = True

    def check(self) -> None:
        """Make the comparison, and have the grader see that the value follows the rows."""
        if not lab.is_rerun() and (wrong := self.failure(self.value)):
            is_about_the_value = self.rows is not None and (not wrong.mistake or is_named(wrong))
            if is_about_the_value and self.is_typed():
                raise typed(wrong)
            given = (*(self.rows or ()), *(self.others or ()))
            raise (
                explained(wrong, self.name, self.value, self.compare, given)
                if self.is_quick
                else wrong
            )
        if self.rows is not None:
            lab.run(_follows, self)

    def is_typed(self) -> bool:
        return origin_of(self.name, self.value).is_typed

    def failure(self, value: Any) -> Wrong | None:
        try:
            self.compare(value)
        except Wrong as wrong:
            return wrong
        return None


def _follows(first: Answer) -> lab.Steps:
    """Convict a value that no change moves though it should, or that turns into a known mistake.

    Any other failure may come of code that is right for the real data, so it counts for nothing.
    """
    split = Split.of(first.rows or (), first.others)
    if split is None or not split.is_complete:
        return None
    changes = [split.mixed, split.numbers_only]
    changes.insert(0 if first.far_first else len(changes), split.far)
    if first.is_one_label and (relabelled := split.relabelled):
        changes.insert(0, relabelled)
    should_have_moved, is_typed = False, first.is_typed()
    for change in changes:
        arguments = yield change.to_json()
        with contextlib.suppress(Exception):
            (now,) = arguments or ()
            if split.is_unchanged(now.rows):  # They are the test's own copy.
                return None
            if not split.stayed(change, now.rows, now.others):
                continue
            wrong = now.failure(now.value)
            if close(now.value, first.value, rtol=0, atol=0):
                # Labels that the notebook loads again are not changed, so it may be using those.
                should_have_moved |= wrong is not None and (is_typed or not change.label_order)
            elif wrong and is_named(wrong):
                said = (
                    f"{first.name} is right only by chance: on other {first.rows_title} it isn't."
                )
                return named(wrong.mistake, Wrong(said))
            else:
                return None
    return _not_computed(first, is_typed) if should_have_moved else None


def _not_computed(answer: Answer, is_typed: bool) -> Wrong:
    cause = "it was typed in" if is_typed else "it comes from other rows, or from a typed number"
    return Wrong(
        f"{answer.name} is right, but stays the same when the {answer.rows_title} change. Compute "
        f"it in code: {cause}.",
        NOT_COMPUTED,
    )
