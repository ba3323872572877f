"""Answers to a quiz: one option, several options or a short text, however they are typed."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from autograder.checks.core.differences import NUMBERS, is_sequence, options, show, wrong_type
from autograder.checks.core.failure import NOT_ANSWERED, Wrong
from autograder.checks.core.values import named, require

_LONGEST = 1000
_SEPARATORS = r"[,;/&+|\n]|\b(?:and|or)\b"
_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?"


def choice(
    actual: Any,
    right: Any = None,
    *,
    among: Iterable[Any] | None = None,
    name: str = "Your answer",
    mistakes: Mapping[str, Any] | None = None,
    partial: bool = False,
) -> None:
    """Check that `actual` is the `right` option, list of options or short text.

    Letter case, spacing, brackets and the order of options are free. `among` lists the options, as
    in "abcd". `mistakes` maps a phrase to the options that it makes a student choose or leave out.
    With `partial`, a list earns its share of the right options less its share of the wrong ones.
    Without `right`, only the form is checked. A failure never gives the right answer.
    """
    offered = {_plain(option): option for option in (() if among is None else among)}
    if partial and not offered:
        raise TypeError("checks.choice needs `among` to give part credit.")
    answers = [] if right is None else [_key(option, offered) for option in options(right)]
    several = any(len(answer) != 1 for answer in answers)
    chosen = _chosen(actual, offered, name, several)
    if right is None or chosen in answers:
        return
    wanted = min(answers, key=lambda answer: len(answer ^ chosen))
    if not several and len(chosen) > 1:
        raise Wrong(f"{name} gives {len(chosen)} answers: choose one.", "several options chosen")
    wrong = _difference(actual, chosen, wanted, several, name)
    if partial:
        wrong.credit = _credit(chosen, wanted, len(offered))
    misjudged = chosen ^ wanted if several else chosen
    for label, sign in (mistakes or {}).items():
        if any(misjudged & _key(option, offered) for option in options(sign)):
            raise named(label, wrong)
    raise wrong


def _key(answer: Any, offered: Mapping[str, Any]) -> frozenset[str]:
    try:
        return _chosen(answer, offered, "The test's answer", several=_is_collection(answer))
    except Wrong as error:  # The test's fault, not the student's.
        raise ValueError(f"checks.choice: {error}") from None


def _is_collection(thing: Any) -> bool:
    return isinstance(thing, Set) or is_sequence(thing)


def _chosen(actual: Any, offered: Mapping[str, Any], name: str, several: bool) -> frozenset[str]:
    """The options that an answer names. Fails unless they are all on offer."""
    require(actual, name)
    items = list(actual) if _is_collection(actual) else [actual]
    chosen: set[str] = set()
    for item in items:
        require(item, name)
        item = item.item() if isinstance(item, np.generic | np.ndarray) and item.size == 1 else item
        if not isinstance(item, (str, *NUMBERS)):
            raise wrong_type(item, "text, a number or a list of those", name)
        if len(str(item)) > _LONGEST:
            raise Wrong(f"{name} is too long to be a short answer.", "wrong type")
        parts = _parts(str(item), offered, several and len(items) == 1)
        if offered and not parts <= offered.keys():
            listed = ", ".join(map(str, offered.values()))
            raise Wrong(f"{name} has {show(item)}, but the options are {listed}.", "not an option")
        chosen |= parts
    if not chosen and not (several and _is_collection(actual)):
        raise Wrong(f"{name} is empty: fill it in.", NOT_ANSWERED)
    return frozenset(chosen)


def _parts(text: str, offered: Mapping[str, Any], several: bool) -> set[str]:
    """The options in one text, such as "a, c", "(a) and (c)" or "AC"."""
    whole = _plain(text)
    if whole in offered or not (offered or several):
        return {whole} - {""}
    pieces = re.split(_SEPARATORS, unicodedata.normalize("NFKC", text).casefold())
    parts: set[str] = set()
    for piece in pieces:
        if not offered or _plain(piece) in offered:
            parts.add(_plain(piece))
        elif all(len(option) == 1 for option in offered):
            parts.update(re.findall(r"\w", re.sub(r"\b(option|answer)s?\b", "", piece)))
        else:
            parts.update(map(_plain, piece.split()))
    return parts - {""}


def _plain(option: Any) -> str:
    """An option without what a typist may vary: " (Over-fitting). " is "overfitting"."""
    text = unicodedata.normalize("NFKC", str(option)).casefold()
    text = re.sub(r"^[\s(\[{'\"`\u2018\u201c]+|[\s)\]}'\"`\u2019\u201d.!]+$", "", text)
    if re.fullmatch(_NUMBER, text):
        return f"{float(text):.15g}"
    # A space between digits keeps two numbers apart, and a dash before a digit may be a sign.
    text = re.sub(r"(?<=\d)\s+(?=\d)", ",", text)
    return re.sub(r"(?<=[^\W\d])[-_\u2010-\u2015](?=[^\W\d])", "", "".join(text.split()))


def _difference(actual: Any, chosen: Set[str], wanted: Set[str], several: bool, name: str) -> Wrong:
    if not several:
        return Wrong(f"{name} is {show(actual)}, which is not right.", "wrong option")
    if chosen - wanted:
        return Wrong(f"{name} includes an option that is not right.", "a wrong option is chosen")
    return Wrong(f"{name} leaves out an option that is right.", "a right option is left out")


def _credit(chosen: Set[str], wanted: Set[str], offered: int) -> float:
    """A share that choosing everything, or nothing, brings to zero."""
    found = len(chosen & wanted) / max(1, len(wanted))
    return max(0.0, found - len(chosen - wanted) / max(1, offered - len(wanted)))
