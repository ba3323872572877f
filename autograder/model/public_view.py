"""What a student may see of a result while the hidden tests are still secret."""

from autograder.model.result import QuestionResult, Result

# A long list of errors would distract from the first, which is usually the one to fix.
ERRORS_SHOWN = 10


def public_feedback(question: QuestionResult) -> tuple[bool, str]:
    """Whether the public tests passed, and what they said. Hidden tests leave no trace in it."""
    public = [case for case in question.first_public_cases or question.cases if not case.hidden]
    messages = dict.fromkeys(case.message.strip() for case in public if case.message.strip())
    return all(case.outcome == "passed" for case in public), "\n".join(messages)


def error_lines(result: Result) -> list[str]:
    """The errors that the run met, without those that only followed from an earlier one."""
    lines = []
    for run in result.cells:
        if (error := run.error) and run.caused_by is None:
            where = f"Cell {run.cell.number}" if run.cell.number else "A given cell"
            where += f" ({run.cell.question})" if run.cell.question else ""
            code = run.cell.source.split("\n")[error.line - 1 : error.line] if error.line else []
            where += f", line {error.line}" if code else ""
            quoted = "".join(f"\n    {line.strip()[:200]}" for line in code)
            where += " (inside cell {}, line {})".format(*error.inside) if error.inside else ""
            lines.append(f"{where}: {error.kind}: {error.message[:1000]}{quoted}")
    more = len(lines) - ERRORS_SHOWN
    return lines[:ERRORS_SHOWN] + ([f"More errors follow: {more}."] if more > 0 else [])
