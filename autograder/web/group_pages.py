"""The list of a question's groups, and the page that marks one group at once."""

from collections import defaultdict

from flask import request

from autograder.errors import InputError
from autograder.web.answers import answers_to, groups_of
from autograder.web.context import asked_question, context
from autograder.web.views import render, work_of

# Each takes the reading of one notebook. The others are a link away.
ANSWERS_SHOWN = 20


def groups() -> str:
    book, question = context().book, asked_question()
    found = groups_of(answers_to(book, question), book, question.name)
    identical = [group for group in found.values() if group.kind == "identical"]
    identical.sort(key=lambda group: not any(answer.waits for answer in group.answers))
    samples = {
        group.id: work_of(book, group.answers[0].standing, question)
        for group in identical[:ANSWERS_SHOWN]
    }
    return render(
        "groups.html",
        question=question,
        groups=found,
        group=None,
        identical=identical,
        samples=samples,
    )


def group() -> str:
    book, question = context().book, asked_question()
    found = groups_of(answers_to(book, question), book, question.name)
    chosen = found.get(request.args["show"])
    if chosen is None:
        raise InputError("That group is gone, since its answers or its comment have changed.")
    same = defaultdict(list)
    for answer in chosen.answers:
        same[answer.digest].append(answer)
    kinds = sorted(same.values(), key=len, reverse=True)
    return render(
        "group.html",
        question=question,
        groups=found,
        group=chosen,
        shown=[(some, work_of(book, some[0].standing, question)) for some in kinds[:ANSWERS_SHOWN]],
        others=[answer for some in kinds[ANSWERS_SHOWN:] for answer in some],
        comments=book.comments(question.name),
        rule=book.starting_score(question.name),
    )
