"""Saves snapshots, which cost more than a light notebook does.

A question whose tests would need one is put off until the last cell has run, and then tested in
the runner itself, if all that its tests can see is still as it was. Only a pass is believed:
anything else is settled by replaying to the question's place and testing it there.
"""

import re
from collections import Counter
from dataclasses import dataclass, replace

import msgspec

from autograder.assignment import Case, Question
from autograder.engine import messages as m
from autograder.engine.channel import Disconnected
from autograder.engine.examiner import Examiner, Findings, Place
from autograder.engine.meter import Exceeded, Meter
from autograder.engine.plan import Plan
from autograder.engine.reading import REACHES_ANY_NAME
from autograder.engine.session import Session

# A notebook or a test slower than this gains nothing, and would have more to repeat.
_QUICK_SECONDS = 0.5


class Record:
    """Which questions are worth putting off, from how that has gone so far in the class."""

    def __init__(self, plan: Plan) -> None:
        assignment = plan.assignment
        self.candidates = {
            question.name
            for question in assignment.questions
            if not assignment.test_files and not any(map(_reaches_any_name, question.cases))
        }
        self.balance: Counter[str] = Counter()

    def favours(self, question: Question) -> bool:
        return question.name in self.candidates and self.balance[question.name] > -4

    def note(self, question: Question, *, worked: bool) -> None:
        self.balance[question.name] += 1 if worked else -2


def _reaches_any_name(case: Case) -> bool:
    return not {"env", *REACHES_ANY_NAME}.isdisjoint(re.findall(r"\w+", case.source))


@dataclass(frozen=True)
class _Waiting:
    place: Place
    spent: float


class Postponer:
    def __init__(self, session: Session, plan: Plan, record: Record) -> None:
        self.session, self.plan, self.record = session, plan, record
        self.waiting: list[_Waiting] = []

    def put_off(self, place: Place) -> bool:
        question, session = place.question, self.session
        if not self.record.favours(question):
            return False
        try:
            runner = session.runner_after(place.position)
            if session.own_seconds > _QUICK_SECONDS or session.has_company_after(place.position):
                return False
            live = any(not case.sealed for case in question.cases)
            request = m.Hold(question.name, self.plan.needs(question), only_if_called=not live)
            held = runner.channel.ask(request, m.Done, self._meter(runner.pid)).value
        except (Exceeded, Disconnected):
            session.close()
            return False
        if held:
            self.waiting.append(_Waiting(place, session.budget.spent))
        return bool(held)

    def settle(self) -> dict[str, Findings]:
        """Call this when the notebook has ended, one way or another."""
        session, findings = self.session, {}
        for each in self.waiting:
            question = each.place.question
            if found := self._test_here(each.place):
                findings[question.name] = found
            self.record.note(question, worked=bool(found))
        if self.waiting:
            session.close()
        spent = session.budget.spent
        for each in self.waiting:
            if each.place.question.name not in findings:
                # What later cells used up was still there at the question's place.
                session.budget.spent = each.spent
                findings[each.place.question.name] = Examiner(
                    session, self.plan, each.place
                ).examine()
        session.budget.spent = spent
        return findings

    def _test_here(self, place: Place) -> Findings | None:
        session = self.session
        if not session.is_at_the_end or session.has_company_after(len(session.requests)):
            return None
        runner, budget = session.runner, session.budget
        hurried = min(_QUICK_SECONDS, budget.limits.test_seconds)
        session.budget = replace(
            budget, limits=msgspec.structs.replace(budget.limits, test_seconds=hurried)
        )
        try:
            request = m.Resume(place.question.name)
            if runner.channel.ask(request, m.Done, self._meter(runner.pid)).value:
                return Examiner(session, self.plan, place).pass_in_the_runner()
        except (Exceeded, Disconnected):
            session.close()
        finally:
            session.budget = budget
        return None

    def _meter(self, pid: int) -> Meter:
        return Meter(self.session.budget, "test_seconds", pid)
