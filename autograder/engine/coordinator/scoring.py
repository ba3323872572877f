"""Turns a question's verdicts into its score, its feedback and its flags."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import msgspec

from autograder.engine.coordinator import causes
from autograder.engine.coordinator.plan import runs
from autograder.engine.coordinator.question_tester import QuestionVerdicts, share_earned
from autograder.engine.protocol.messages import Verdict
from autograder.model.assignment import Assignment, Case, Question
from autograder.model.result import (
    NOT_ANSWERED,
    CaseResult,
    CellError,
    CellRun,
    Flag,
    QuestionResult,
)
from autograder.near_names import near_name
from autograder.source.cases import names_used
from autograder.source.module_parts import expected_names
from autograder.source.names import defined_names
from autograder.source.text import words

_BROKEN = "This test went wrong through no fault of yours, so a person will mark the question."
_ONLY_LIVE = (
    "A test passed in the student's own process, but not apart from it. Either the test needs that "
    "process, or the notebook tampered with it. Build the assignment from its source to tell."
)
_CHANGED_DATA = (
    "{} given in the handout, and changed by the notebook. The answer passes with the changed "
    "data, but not with yours. It has its marks. Lower them if the change is unfair."
)
_OVERWRITTEN = (
    "Your answer was right, but a later cell overwrote it, or removed something that it needs. It "
    "keeps its marks. Give an experiment names of its own, so that later questions don't use it."
)
_LONGEST_MESSAGE = 4000


class Scorer:
    """Scores one question. `cells` are those that had run when it was tested."""

    def __init__(
        self,
        assignment: Assignment,
        question: Question,
        tested: QuestionVerdicts,
        cells: Sequence[CellRun],
    ) -> None:
        self.assignment = assignment
        self.question = question
        self.tested = tested
        self.cells = cells
        # Indexes of the cell errors behind the failures, in the order found.
        self.roots: dict[int | None, None] = {}

    def result(self) -> QuestionResult:
        question, second = self.question, self.tested.second
        cases = first = tuple(map(self._case, question.cases, self.tested.verdicts))
        if second:
            cases = tuple(map(_after_second_try, question.cases, first, second.verdicts))
            self.roots.clear()
        failed = any(case.outcome == "failed" for case in cases)
        score: float | None = sum(case.earned for case in cases)
        if all(case.outcome == "passed" for case in cases):
            score = question.points
        elif question.all_or_nothing and failed:
            score = 0
        elif any(c.outcome == "broken" and (c.points or question.all_or_nothing) for c in cases):
            score = None
        if question.manual:
            score = None
        if failed and not second and not any(root is not None for root in self.roots):
            self.roots[causes.first_error_in(question.name, self.cells)] = None
        lines = [causes.error_sentence(self.cells[root]) for root in self.roots if root is not None]
        lines += [self._why_tried_again()] if second else []
        lines += [case.message for case in cases if case.message]
        return QuestionResult(
            question.name,
            score if score is None else round(score, 9),
            question.points,
            "\n".join(dict.fromkeys(lines)),
            question.manual,
            cases,
            self.tested.second_try,
            tuple(case for case in first if second and not case.hidden),
        )

    def _why_tried_again(self) -> str:
        if self.tested.second_try == "overwritten":
            return _OVERWRITTEN
        earlier = _listed(self.tested.causes).rpartition(" ")[0]
        if self.tested.second_try == "charged_earlier":
            return f"This has the same leak as {earlier}. One mistake costs only once."
        return (
            f"This depends on {earlier}, which went wrong. So that one mistake costs only once, it "
            "was marked with the solution's earlier answer in place of yours."
        )

    def _case(self, case: Case, verdict: Verdict | CellError) -> CaseResult:
        if isinstance(verdict, CellError):
            message = f"While it was being tested, your code {verdict.message}."
            verdict = Verdict("failed", message, causes.mistake_for(verdict))
        elif verdict.outcome != "passed":
            verdict = self._diagnosed(case, verdict)
        message = {
            "passed": case.success_message,
            "failed": f"{case.failure_message}\n{verdict.message}".strip(),
            "broken": _BROKEN,
        }[verdict.outcome]
        return CaseResult(
            case.name,
            verdict.outcome,
            case.points,
            case.hidden,
            message[:_LONGEST_MESSAGE],
            verdict.mistake[:100],
            verdict.detail[:_LONGEST_MESSAGE],
            share_earned(verdict) if verdict.outcome == "failed" else 0,
            verdict.measurements if case.sealed else (),
        )

    def _diagnosed(self, case: Case, verdict: Verdict) -> Verdict:
        detail = verdict.detail
        # A test may take an earlier answer as optional, and fail for a reason that it can name.
        if verdict.mistake in ("", NOT_ANSWERED) and (absent := self._no_answer(case, verdict)):
            return absent
        if verdict.outcome == "broken":
            handed_in = {PurePosixPath(file).stem: file for file in self.assignment.student_files}
            if file := handed_in.get(verdict.lacking.rpartition(".")[2]):
                return Verdict("failed", f"`{file}` was not handed in.", "missing file", detail)
            return verdict
        if verdict.lacking:
            self.roots[self._root_of(verdict.lacking)] = None
        if verdict.place and (where := self._label(*verdict.place)):
            first, stop, rest = verdict.message.partition(". ") if verdict.mistake else ("", "", "")
            message = f"{(first or verdict.message).rstrip('.')} ({where}){stop or '.'}{rest}"
            mistake = verdict.mistake or "raised an error"
            return msgspec.structs.replace(verdict, message=message, mistake=mistake)
        return verdict

    def _label(self, number: int, line: int) -> str:
        """What to call a verdict's place; "" if there is no such place."""
        if number < 0:
            modules = dict(enumerate(expected_names(self.assignment), 1))
            return f"{modules[-number]}, line {line}" if -number in modules else ""
        index = causes.index_of(number, self.cells)
        return "" if index is None else causes.label(self.cells[index].cell, line)

    def _no_answer(self, case: Case, verdict: Verdict) -> Verdict | None:
        """A verdict that names a missing answer, which explains more than the test's own can."""
        used, tested = names_used(case), self.tested
        if any(name in used for name in tested.placeholders):
            message = (
                f"{_listed(tested.placeholders)} still `...`.{self._misspelt(tested.placeholders)}"
            )
            return Verdict("failed", message, NOT_ANSWERED, verdict.detail)
        # A doctest's names include builtins and its own variables; only a NameError tells.
        wanted = {
            name for each in self.question.cases if each.function for name in names_used(each)
        }
        undefined = [name for name in tested.undefined if name in {*wanted, verdict.lacking}]
        if not any(name in used for name in undefined):
            return None
        roots = [root for name in undefined if (root := self._root_of(name)) is not None]
        self.roots |= dict.fromkeys(roots)
        mistake = causes.as_mistake(self.cells[roots[0]]) if roots else "not defined"
        message = f"{_listed(undefined)} not defined.{self._misspelt(undefined)}"
        return Verdict("failed", message, mistake, verdict.detail)

    def _misspelt(self, names: Sequence[str]) -> str:
        own = (
            run.cell.source for run in self.cells if runs(run.cell) and run.cell.role == "answer"
        )
        defined = [name for source in own for name in defined_names(source, imports=False)]
        expected = words(" ".join(cell.source for cell in self.assignment.handout)).union(names)
        near = ((name, near_name(name, defined, expected)) for name in names)
        return "".join(
            f" You wrote `{theirs}`: rename it `{name}`." for name, theirs in near if theirs
        )

    def _root_of(self, name: str) -> int | None:
        return causes.failed_to_define(name, self.cells, self.assignment)


def _after_second_try(case: Case, first: CaseResult, verdict: Verdict | CellError) -> CaseResult:
    """Only the outcome of a second try is shown, since its notebook may hold the solution."""
    if isinstance(verdict, Verdict) and verdict.outcome == "passed":
        return replace(first, outcome="passed", message=case.success_message, mistake="", credit=0)
    message = first.message if first.outcome == "failed" else "Your answer doesn't pass this test."
    return replace(first, outcome="failed", message=message, credit=share_earned(verdict))


def _listed(names: Sequence[str]) -> str:
    *first, last = (f"`{name}`" for name in names)
    return f"{', '.join(first)} and {last} are" if first else f"{last} is"


def accident_flag(error: CellError, subject: str, question: str) -> Flag:
    message = f"{subject} {error.message}."
    if error.kind == "Timeout":
        return Flag("timeout", message, question)
    return Flag("crash" if error.kind == "Crash" else "limit", message, question)


def question_flags(result: QuestionResult, tested: QuestionVerdicts) -> list[Flag]:
    accidents = dict.fromkeys(v for v in tested.verdicts if isinstance(v, CellError))
    flags = [accident_flag(error, "Under test, the code", result.name) for error in accidents]
    if any(isinstance(verdict, Verdict) and verdict.only_live for verdict in tested.verdicts):
        flags.append(Flag("live_pass", _ONLY_LIVE, result.name))
    if any(isinstance(v, Verdict) and v.use.changed_data for v in tested.verdicts):
        message = _CHANGED_DATA.format(_listed(tested.changed_data))
        flags.append(Flag("changed_data", message, result.name))
    return flags + [
        Flag("broken_test", f"The test {case.name} is broken: {case.detail}", result.name)
        for case in result.cases
        if case.outcome == "broken"
    ]
