"""Converts a `Result` to Gradescope's results.json. Every text in it is marked as plain text."""

from typing import Any

from autograder.model.assignment import Assignment
from autograder.model.points import overall_score
from autograder.model.public_view import error_lines, public_feedback
from autograder.model.result import QuestionResult, Result

# The default for the overall output is a kind of HTML.
PLAIN = {"output_format": "text", "test_output_format": "text", "test_name_format": "text"}
LONGEST_OUTPUT = 20_000


def not_graded(reason: str) -> dict[str, Any]:
    """Results for ungraded work. Gradescope demands a score, so the text explains the 0."""
    text = f"Not graded. {reason}\n\nThis 0 is not a grade: none of your answers was tested."
    test = {"name": "Not graded", "status": "failed", "output": reason, "visibility": "visible"}
    return {"score": 0, "output": text, "tests": [test], **PLAIN}


def results_of(assignment: Assignment, result: Result) -> dict[str, Any]:
    if result.status != "graded":
        return not_graded(result.reason)
    # Written answers get their points from Gradescope's own manual grading.
    tested = [question for question in result.questions if not question.manual]
    score, _ = overall_score(
        assignment,
        sum(question.score or 0 for question in tested),
        sum(question.possible for question in tested),
    )
    visibility = _score_visibility(assignment)
    public = [q for q in result.questions if any(not case.hidden for case in q.cases)]
    tests = [_public_test(q) for q in public if visibility != "visible" or q.manual]
    tests += [_scored_test(question, visibility) for question in tested]
    if result.flags:
        tests.append(_for_the_instructor(result))
    return {
        "score": score,
        "output": _bounded("\n\n".join([*result.notes, *error_lines(result)])),
        "stdout_visibility": "after_published" if assignment.show_stdout else "hidden",
        "tests": tests,
        **_leaderboard(result),
        **PLAIN,
    }


def _leaderboard(result: Result) -> dict[str, Any]:
    """Gradescope shows it only where the instructor has turned the leaderboard on."""
    columns = [
        {"name": f"{question.name}: {each.name}", "value": each.value}
        | ({} if each.higher_is_better else {"order": "asc"})
        for question in result.questions
        for each in question.measurements
    ]
    return {"leaderboard": columns} if columns else {}


def _score_visibility(assignment: Assignment) -> str:
    has_hidden = any(case.hidden for question in assignment.questions for case in question.cases)
    if assignment.show_all_public and not has_hidden:
        return "visible"
    return "after_published" if assignment.show_hidden else "hidden"


def _public_test(question: QuestionResult) -> dict[str, Any]:
    """A question's public test results, without the score, which would reveal the hidden ones'."""
    passed, text = public_feedback(question)
    return {
        "name": f"{question.name}: public tests",
        "status": "passed" if passed else "failed",
        "output": _bounded(text or "All public tests passed."),
        "visibility": "visible",
    }


def _scored_test(question: QuestionResult, visibility: str) -> dict[str, Any]:
    test: dict[str, Any] = {"name": question.name, "visibility": visibility}
    test["max_score"] = round(question.possible, 6)
    if question.score is None:
        text = "A test of this question is broken. Your instructor has to grade it again."
        return test | {"status": "failed", "output": text}
    text = question.feedback or ("All tests passed." if question.score == question.possible else "")
    return test | {"score": round(question.score, 6), "output": _bounded(text)}


def _for_the_instructor(result: Result) -> dict[str, Any]:
    lines = [flag.message for flag in result.flags]
    for question in result.questions:
        broken = (case for case in question.cases if case.outcome == "broken")
        lines += [f"{question.name}, {case.name}: {case.detail}" for case in broken]
    text = _bounded("\n\n".join(lines))
    return {"name": "Needs a person", "status": "failed", "output": text, "visibility": "hidden"}


def _bounded(text: str) -> str:
    return text if len(text) <= LONGEST_OUTPUT else f"{text[:LONGEST_OUTPUT]}\n[cut short]"
