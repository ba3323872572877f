"""Verdicts that come from the student's own process, and so could say anything."""

import ast
import builtins
import re

import msgspec

from autograder.engine.protocol import messages as m
from autograder.model.assignment import Case
from autograder.source.cases import parse_case

# The most of the student's choosing that a hidden test's message may hold in each of its gaps.
_GAP = r"[^\n]{0,40}"
_ERRORS = "|".join(name for name in vars(builtins) if name[0].isupper())


def believable(verdict: m.Verdict, case: Case) -> m.Verdict:
    """The verdict without what only the judge may say, and without a copy of a hidden test."""
    verdict = msgspec.structs.replace(
        verdict, laboratory=0, change="", measurements=(), only_live=False
    )
    if not case.hidden or verdict.outcome != "failed":
        return verdict
    mistake = verdict.mistake if verdict.mistake == m.EQUALS_ANYTHING[1] else ""
    is_ours = any(re.fullmatch(pattern, verdict.message) for pattern in _wordings(case))
    message = verdict.message if is_ours else m.HIDDEN_FAILURE
    may_quote = (
        is_ours and message not in case.source and not message.startswith("Your code raised")
    )
    return msgspec.structs.replace(verdict, message=message, mistake=mistake, may_quote=may_quote)


def _wordings(case: Case) -> list[str]:
    """A pattern for each message that the grader or the test's author has written."""
    ours = [m.RAISED, m.WRONG_FORM, m.EQUALS_ANYTHING[0]]
    patterns = [re.escape(text).replace(r"\{\}", f"(?:{_ERRORS})") for text in ours]
    # The author of a hidden test cell did not write its messages for students.
    for node in () if case.cell else ast.walk(parse_case(case)):
        match node:
            case ast.Assert(msg=said) | ast.Raise(exc=ast.Call(args=[said, *_])) if said:
                parts = said.values if isinstance(said, ast.JoinedStr) else [said]
                texts = (getattr(part, "value", None) for part in parts)
                pieces = (re.escape(t.strip()) if isinstance(t, str) else _GAP for t in texts)
                patterns.append(r"\s*".join(pieces))
    return patterns
