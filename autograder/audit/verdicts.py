"""Compares what the tests gave with what would have been fair."""

import math
from collections.abc import Container, Iterator

from autograder.audit.answers import Answer, each
from autograder.audit.findings import Verdict
from autograder.model.result import QuestionResult, Result, SecondTry

_ONCE = ". One mistake costs once, so take it out of `loses` unless it has one of its own"
_SECOND_TRIES: dict[SecondTry, str] = {
    "": "",
    "follow_through": f" on a second try, with the solution's earlier answer{_ONCE}",
    "charged_earlier": f", since an earlier question paid for its leak{_ONCE}",
    "overwritten": " on a second try, as it was before a later cell overwrote it",
}


def tested(result: Result) -> Iterator[QuestionResult]:
    return (question for question in result.questions if question.cases)


def has_full_marks(question: QuestionResult) -> bool:
    if question.score is None:  # A person marks it, but its tests still ran.
        return all(case.outcome == "passed" for case in question.cases)
    return question.score >= question.possible - 1e-9


def broken_test(question: QuestionResult) -> str:
    """A message about the first test that itself broke; "" if none did."""
    broken = (case for case in question.cases if case.outcome == "broken")
    return next((f"the test {c.name} itself broke: {c.detail or c.message}" for c in broken), "")


def _marks(question: QuestionResult) -> str:
    return f"{question.score or 0:g} of {question.possible:g} points"


def _fault_unless_full_marks(question: QuestionResult) -> str:
    if has_full_marks(question):
        return ""
    return broken_test(question) or f"is right, but earns {_marks(question)}: {question.feedback}"


def on_handout(result: Result) -> Iterator[Verdict]:
    for question in tested(result):
        fault = broken_test(question)
        if question.score:
            fault = f"earns {_marks(question)} untouched, from {_earning_tests(question)}"
        yield Verdict("handout", "handout", question.name, fault)


def _earning_tests(question: QuestionResult) -> str:
    return ", ".join(case.name for case in question.cases if case.earned)


def on_stubs(result: Result, handout: Result, exempt: Container[str]) -> Iterator[Verdict]:
    """A stub may pass a test of form, but must not earn most of a question's points."""
    untouched = {question.name: question.score or 0 for question in handout.questions}
    for question in (q for q in tested(result) if q.name not in exempt):
        # What the handout itself earns is a finding already.
        fault, most = "", max(question.possible / 2, untouched[question.name])
        if (question.score or 0) > most + 1e-9:
            fault = (
                f"earn {_marks(question)} with 0 in every blank, from {_earning_tests(question)}"
            )
        yield Verdict("stubs", "stubs", question.name, fault)


def on_seed(name: str, result: Result) -> Iterator[Verdict]:
    return (Verdict("seed", name, q.name, _fault_unless_full_marks(q)) for q in tested(result))


def on_answer(name: str, answer: Answer, result: Result) -> Iterator[Verdict]:
    loses, touched = each(answer.loses), {*answer.cells, *answer.before}
    feedback = " ".join(q.feedback for q in result.questions if not loses or q.name in loses)
    unsaid = [text for text in each(answer.says) if _plain(text) not in _plain(feedback)]
    for question in tested(result):
        fault = broken_test(question)
        if question.name in loses and has_full_marks(question):
            fault = f"is wrong, but earns full marks{_SECOND_TRIES[question.second_try]}"
        elif (due := answer.earns.get(question.name)) is not None:
            if not math.isclose(question.score or 0, due, abs_tol=1e-6):
                fault = fault or f"should earn {due:g}, but earns {_marks(question)}"
        elif question.name not in (*loses, *each(answer.free)):
            fault = _fault_unless_full_marks(question)
        if unsaid and not fault and (not loses or question.name in loses):
            fault = f"should be told {unsaid.pop()!r}, but is told: {feedback.strip() or 'nothing'}"

        if question.name in loses:
            yield Verdict("wrong", name, question.name, fault)
        # Questions left as the solution has them would swell the count of right answers.
        elif fault or (question.name in touched and question.name not in each(answer.free)):
            yield Verdict("right", name, question.name, fault)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
