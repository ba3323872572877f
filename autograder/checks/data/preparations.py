"""What was done to features that should have been split as they were given."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from autograder.checks.data.rows import Array

_LEAK = "before the split would also let the test rows shape the training rows."
SENTENCES = {
    "filled": f"Missing values have been filled in. Imputing {_LEAK}",
    "scaled": f"The features have been scaled. Scaling {_LEAK}",
    "filled and scaled": f"The features have been filled in and scaled. Doing so {_LEAK}",
    "rounded": "Their numbers have been rounded, or cut to whole numbers.",
    "blanked": "Some values have been turned into gaps.",
    "coded": "Categories have been replaced by numbers.",
}


def change_made(mine: Array, theirs: Array) -> str:
    """How my columns were made from theirs, in any order of rows: a key of `SENTENCES`, or ""."""
    if mine.shape != theirs.shape:
        return ""
    columns = [(_sorted(a), _sorted(b)) for a, b in zip(mine.T, theirs.T, strict=True)]
    changed = [(a, b) for a, b in columns if not a.equals(b)]
    signs: dict[str, Callable[[pd.Series, pd.Series], Any]] = {
        "rounded": _is_rounded,
        "scaled": _is_scaled,
        "filled": _is_filled,
        "filled and scaled": lambda a, b: _is_scaled(a, b) or _is_filled(a, b) or _is_both(a, b),
        "blanked": lambda a, b: a.count() < b.count() and a.dropna().isin(b).all(),
        "coded": lambda a, b: a.dtype == float != b.dtype and 0 <= a.nunique() - b.nunique() <= 1,
    }
    found = (word for word, sign in signs.items() if all(sign(*pair) for pair in changed))
    return next(found, "") if changed else ""


def _sorted(cells: Array) -> pd.Series:
    column = pd.Series(cells).infer_objects()
    is_numeric = column.dtype.kind in "biuf"
    column = column.astype(float) if is_numeric else column.map(str, na_action="ignore")
    return column.sort_values(ignore_index=True)


def _is_filled(mine: pd.Series, theirs: pd.Series) -> bool:
    """Whether only the gaps have gone, or the zeros that stand for them."""
    gone = theirs[~theirs.isin(mine)]
    return len(gone) > 0 and not mine.hasnans and bool((gone.isna() | (gone == 0)).all())


def _is_rounded(mine: pd.Series, theirs: pd.Series) -> bool:
    if not mine.dtype == theirs.dtype == float:
        return False
    return any(map(mine.equals, (np.trunc(theirs), *map(theirs.round, range(3)))))


def _is_both(mine: pd.Series, theirs: pd.Series) -> bool:
    fillers = (theirs.mean(), theirs.median()) if theirs.dtype == float else ()
    return any(_is_scaled(mine, _sorted(theirs.fillna(each).to_numpy())) for each in fillers)


def _is_scaled(mine: pd.Series, theirs: pd.Series) -> bool:
    if not (mine.dtype == theirs.dtype == float and mine.std() > 0 and theirs.std() > 0):
        return False
    a, b = ((column - column.mean()) / column.std() for column in (mine, theirs))
    return bool(np.allclose(a, b, atol=1e-5, equal_nan=True))
