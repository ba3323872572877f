"""The page of one answer beside the model answer, and the choice of which answer that is."""

from collections.abc import Mapping, Sequence
from typing import Any

from flask import request

from autograder.gradebook import Claim
from autograder.web.answers import Answer, Group, answers_to, groups_of, named
from autograder.web.contents import contents_of
from autograder.web.context import asked_question, context, tab
from autograder.web.panel_state import panel_state
from autograder.web.student_page import files_of
from autograder.web.views import link, render, work_of

MATCHES_SHOWN = 30


def answer() -> str:
    book, question = context().book, asked_question()
    matches = None
    # The first call reads every result. Outside the lock, it keeps no writer waiting.
    contents_of(book, book.standings(), question.name)
    with book.locked():
        answers = answers_to(book, question)
        groups = groups_of(answers, book, question.name)
        usual = groups["waiting" if groups["waiting"].answers else "all"]
        group = groups.get(request.args.get("show", ""), usual)
        taken = book.claims.of_others(tab(), question.name)
        if "find" in request.args:
            matches = named(answers, request.args["find"])
            current = matches[0] if len(matches) == 1 else None
        else:
            current = _chosen(answers, group, taken)
        if current:
            student = current.standing.student
            book.claims.take(Claim(tab(), context().marker, question.name, student))

    def to(answer: Answer | None, **changes: Any) -> str:
        kept = {"question": question.name, "show": group.id, "at": answer and answer.key}
        return link("answer", **(kept | changes))

    shared = {"question": question, "groups": groups, "group": group, "to": to}
    if current is None:
        held = [
            (a, taken[a.standing.student]) for a in group.answers if a.standing.student in taken
        ]
        return render(
            "no_answer.html",
            **shared,
            matches=matches and matches[:MATCHES_SHOWN],
            held=held,
            came_from=request.args.get("after"),
        )
    # The student who was searched for is named on this page alone.
    found = 1 if matches or "found" in request.args else None
    work = work_of(book, current.standing, question, "whole" in request.args)
    entry = book.counted_entry(current.standing.student)
    was_read = entry is not None and entry.status == "graded"
    return render(
        "answer.html",
        **shared,
        current=current,
        found=found,
        has_previous=_step(answers, group, taken, current, forward=False) is not None,
        has_next=group.id == "waiting" or _step(answers, group, taken, current) is not None,
        together=[
            g
            for g in groups.values()
            if g.kind in ("identical", "mistake") and current in g.answers
        ],
        work=work,
        asked_whole="whole" in request.args,
        files=None if was_read else files_of(book, current.standing.student),
        state=panel_state(book, question.name, current.standing.student),
        # After a reload, the claim of the page before may not have been released yet.
        also_here=taken.get(current.standing.student) if "X-Tab" in request.headers else None,
    )


def _chosen(answers: Sequence[Answer], group: Group, taken: Mapping[str, str]) -> Answer | None:
    """The answer that was asked for, or else the first that no other marker has open."""
    by_key = {answer.key: answer for answer in answers}
    if "at" in request.args:
        return by_key.get(request.args["at"])
    for name in ("after", "before"):
        if start := by_key.get(request.args.get(name, "")):
            return _step(answers, group, taken, start, forward=name == "after")
    free = [answer for answer in group.answers if answer.standing.student not in taken]
    return next(iter(free or [answer for answer in group.answers if not answer.waits]), None)


def _step(
    answers: Sequence[Answer],
    group: Group,
    taken: Mapping[str, str],
    start: Answer,
    forward: bool = True,
) -> Answer | None:
    """The group's next or previous answer, passing over those that others are about to mark."""
    is_queue = group.id == "waiting"
    # A marked answer has left the queue, and going back must still reach it.
    among = answers if is_queue and not forward else group.answers
    free = [a for a in among if not (a.standing.student in taken and a.waits)]
    earlier = [answer for answer in free if answer.number < start.number]
    if not forward:
        return earlier[-1] if earlier else None
    later = [answer for answer in free if answer.number > start.number]
    return next(iter(later or (earlier if is_queue else ())), None)
