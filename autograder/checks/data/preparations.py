"""What was done to features that should have been split as they were given."""

import numpy as np
import pandas as pd

from autograder.checks.data.rows import Array

_LEAK = "before the split would also let the test rows shape the training rows."


def preparation_of(mine: Array, theirs: Array) -> str:
    """A sentence on how my columns were made from theirs, whose rows are in any order; or ""."""
    if mine.shape != theirs.shape:
        return ""
    columns = [(_sorted(a), _sorted(b)) for a, b in zip(mine.T, theirs.T, strict=True)]
    changed = [(a, b) for a, b in columns if not a.equals(b)]
    if changed and all(_is_filled(a, b) for a, b in changed):
        return f"Missing values have been filled in. Imputing {_LEAK}"
    if changed and all(_is_scaled(a, b) for a, b in changed):
        return f"The features have been scaled. Scaling {_LEAK}"
    return ""


def _sorted(cells: Array) -> pd.Series:
    column = pd.Series(cells).infer_objects()
    is_numeric = column.dtype.kind in "biuf"
    column = column.astype(float) if is_numeric else column.map(str, na_action="ignore")
    return column.sort_values(ignore_index=True)


def _is_filled(mine: pd.Series, theirs: pd.Series) -> bool:
    """Whether only the gaps have gone, or the zeros that stand for them."""
    gone = theirs[~theirs.isin(mine)]
    return len(gone) > 0 and not mine.hasnans and bool((gone.isna() | (gone == 0)).all())


def _is_scaled(mine: pd.Series, theirs: pd.Series) -> bool:
    if not (mine.dtype == theirs.dtype == float and mine.std() > 0 and theirs.std() > 0):
        return False
    a, b = ((column - column.mean()) / column.std() for column in (mine, theirs))
    return bool(np.allclose(a, b, atol=1e-5, equal_nan=True))
