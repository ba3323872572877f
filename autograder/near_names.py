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
