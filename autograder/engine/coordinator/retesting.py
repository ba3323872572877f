"""After a fix to some questions' tests, keeps the stored results of the questions below them."""

from collections.abc import Mapping
from dataclasses import replace

from autograder.engine.coordinator.checkpoints import first_checkpoints
from autograder.engine.coordinator.plan import Plan
from autograder.engine.coordinator.question_tester import QuestionVerdicts
from autograder.model.result import QuestionResult, Result
from autograder.model.submission import Submission

_ACCIDENTS = ("timeout", "crash", "limit")


def questions_to_retest(submission: Submission, plan: Plan) -> frozenset[str] | None:
    """The questions as far as the last whose tests changed; None if the whole notebook must run."""
    earlier, cells = submission.earlier, submission.cells
    # nbgrader's test cells leave values for later cells.
    if earlier is None or any(c.cell for q in plan.assignment.questions for c in q.cases):
        return None
    orders = {each.question.name: each.order for each in first_checkpoints(cells, plan)}
    stored = tuple(run.cell for run in earlier.result.cells)
    if (
        not (earlier.changed and orders.keys() >= {*earlier.changed})
        or stored[: len(cells)] != cells
    ):
        return None
    last = max(orders[name] for name in earlier.changed)
    names = frozenset(name for name, order in orders.items() if order <= last)
    return names if len(names) < len(orders) and not _has_accident(earlier.result, names) else None


def with_stored_results(
    new: Result, tested: Mapping[str, QuestionVerdicts], submission: Submission, plan: Plan
) -> Result | None:
    """The stored result with the retested questions replaced; None if others could differ too."""
    assert submission.earlier
    old, names = submission.earlier.result, frozenset(tested)
    first = (c for c in first_checkpoints(submission.cells, plan) if c.question.name in names)
    last = max(checkpoint.order for checkpoint in first)
    if _has_accident(new, names) or any(each.checkpoint.order > last for each in tested.values()):
        return None
    pairs = list(zip(old.questions, new.questions, strict=True))
    is_alike = submission.earlier.same_names and all(
        _for_second_tries(a) == _for_second_tries(b) for a, b in pairs if a.name in names
    )
    # Whether a later question earns a second try depends on how the earlier ones went.
    if not is_alike and not all(_passed_at_once(a) for a, _ in pairs if a.name not in names):
        return None
    flags = [flag for flag in old.flags if flag.question not in names]
    flags += [flag for flag in new.flags if flag.question in names]
    return replace(
        old,
        questions=tuple(b if a.name in names else a for a, b in pairs),
        flags=tuple(flags),
    )


def _has_accident(result: Result, names: frozenset[str]) -> bool:
    """Whether one of these questions hit a limit, and so may have used time that others lack."""
    return any(flag.kind in _ACCIDENTS and flag.question in names for flag in result.flags)


def _passed_at_once(question: QuestionResult) -> bool:
    return not question.second_try and all(case.outcome == "passed" for case in question.cases)


def _for_second_tries(question: QuestionResult) -> object:
    """All of a question's result that a later question's second try could depend on."""
    failures = {(case.outcome, case.mistake) for case in question.cases if case.outcome != "passed"}
    return question.second_try, failures
