"""The list of questions, and what all the marking pages share."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from flask import request, url_for

from autograder.gradebook import Gradebook, Standing, digest
from autograder.model.assignment import Question
from autograder.model.result import CaseResult
from autograder.model.titles import question_titles
from autograder.report import PageAssets, page_assets, sections_of, templates
from autograder.report.cells import ShownCell, output_html
from autograder.web.answers import mistake_id, mistakes_by_answer
from autograder.web.contents import written_elsewhere
from autograder.web.context import context, tab

PACKAGE = "autograder.web"
SCRIPTS = ("requests.js", "navigation.js", "mark.js", "comments.js", "group.js", "start.js")


@dataclass(frozen=True)
class Work:
    """What a marker is shown of one answer."""

    cells: list[ShownCell]
    # Whether `cells` is the whole notebook.
    whole: bool
    # The student's other text, where nothing was typed in the answer's cell.
    elsewhere: list[ShownCell]
    feedback: str
    # The tests that have more to say than students see.
    cases: list[CaseResult]


def review_assets() -> PageAssets:
    return page_assets("review.css", SCRIPTS, PACKAGE)


def questions() -> str:
    book = context().book
    standings = list(book.standings())
    graded = [standing for standing in standings if standing.status == "graded"]
    mistakes = mistakes_by_answer(book, [(s, answer) for s in graded for answer in s.questions])
    rows = [
        {
            "question": question,
            "waiting": sum(a.score is None for a in answers),
            "changed": sum(a.answer_changed for a in answers),
            "marked": sum(a.mark is not None for a in answers),
            "mistakes": Counter(
                name for s in graded for name in mistakes.get((s.student, question.name), ())
            ).most_common(),
        }
        for index, question in enumerate(book.assignment.questions)
        for answers in [[standing.questions[index] for standing in graded]]
    ]
    counts = {"graded": len(graded), "unread": len(standings) - len(graded)}
    return render("questions.html", rows=rows, mistake_id=mistake_id, **counts)


def work_of(book: Gradebook, standing: Standing, question: Question, whole: bool = False) -> Work:
    result = book.result(standing.student)
    sections = sections_of(standing, result)
    own = next(s for s in sections if s.question and s.question.name == question.name)
    # Without a handout to match against, as with Otter's zip, a question has no cells of its own.
    whole = whole or not any(s.work for s in sections if s.question)
    everything = sorted((shown for s in sections for shown in s.work), key=lambda c: c.index)
    elsewhere = written_elsewhere(book.assignment, result, question.name)
    return Work(
        everything if whole else own.work,
        whole,
        [c for c in everything if c.index in elsewhere and question.manual and not whole],
        own.feedback,
        [c for q in result.questions if q.name == question.name for c in q.cases if c.detail],
    )


def link(endpoint: str, **query: Any) -> str:
    """The address of a marking route. Names stay shown if the marker has asked for all of them."""
    kept: dict[str, Any] = {"names": request.args.get("names")}
    return url_for(f".{endpoint}", **(kept | query))


def render(page: str, **values: Any) -> str:
    marking = context()
    settings = {
        "tab": tab(),
        "headers": dict(marking.headers),
        # Keeps the drafts of different folders and markers apart in the browser's storage.
        "scope": digest((str(marking.book.folder.resolve()), marking.marker)),
    }
    assignment = marking.book.assignment
    return (
        templates(PACKAGE)
        .get_template(page)
        .render(
            assets=review_assets(),
            assignment=assignment,
            titles=question_titles(assignment),
            marking=marking,
            settings=settings,
            names="names" in request.args,
            link=link,
            output_html=output_html,
            **values,
        )
    )
