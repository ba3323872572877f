"""A split that gives each class its share by luck, as about one plain split in eight does."""

import functools
from typing import Any

from autograder.checks.core.failure import Wrong
from autograder.checks.data import splits
from autograder.checks.experiments import lab, tables
from autograder.checks.experiments.watcher import Watcher


@functools.wraps(splits.split)
def split(*parts: Any, **options: Any) -> None:
    splits.split(*parts, **options)
    is_asked = options.get("stratified") and options.get("of") is not None and not lab.is_rerun()
    if is_asked and lab.ask_watcher(_was_drawn_plainly, parts[len(parts) // 2 - 1]):
        raise Wrong(
            "The split is not stratified. The classes have the right shares only by luck, and "
            "would not with another seed. Pass `stratify=` to train_test_split.",
            "not stratified",
        )


def _was_drawn_plainly(watcher: Watcher, X_test: Any) -> bool:
    """Whether the notebook's one call of `train_test_split` gave these rows, without strata.

    With more calls, or one in a loop, the student may have drawn until the shares were right.
    """
    if len(watcher.splits) != 1 or not tables.size_of(X_test):
        return False
    drawn = (tables.sketch(each).fingerprint for each in watcher.splits[0] if tables.size_of(each))
    return tables.sketch(X_test).fingerprint in drawn
