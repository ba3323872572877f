"""The marking routes under a prefix, and the order and grouping of answers."""

import html
import json
import random
import re
from contextlib import ExitStack
from dataclasses import replace

from flask import Flask, abort, request
from sample_results import ASSIGNMENT, WRITTEN, graded
from stored_class import stored_class

from autograder.gradebook import Gradebook, claims
from autograder.model.cell import Cell
from autograder.model.result import CellRun, Output
from autograder.web import MarkingContext, PageRefresher, marking_blueprint
from autograder.web.answers import answers_to, groups_of


def course(books):
    def context_for(assignment):
        if "User" not in request.headers:
            abort(403)
        book = books[assignment]
        return MarkingContext(book, PageRefresher(book), request.headers["User"])

    app = Flask(__name__, static_folder=None)
    app.register_blueprint(marking_blueprint(context_for), url_prefix="/<assignment>/marking")
    return app


def open_answer(app, user, assignment="hw1"):
    page = app.test_client().get(
        f"/{assignment}/marking/answers?question=why", headers={"User": user}
    )
    return page.text


def test_one_blueprint_serves_many_assignments_and_markers(tmp_path):
    with ExitStack() as stack:
        books = {
            name: stack.enter_context(stored_class(tmp_path / name, ASSIGNMENT, [graded("a")]))
            for name in ("hw1", "hw2")
        }
        app = course(books)
        page = open_answer(app, "sam", "hw2")
        assert {a.split("/")[1] for a in re.findall(r'="(/[^"]+)"', page)} == {"hw2"}
        address = html.unescape(re.search('data-mark="(.*?)"', page)[1])
        revision = json.loads(re.search("data-state='(.*?)'", page)[1])["revision"]
        change = {"mark": {"points": 1}, "revision": revision}
        assert (
            app.test_client().post(address, json=change, headers={"User": "sam"}).status_code == 200
        )
        assert [[r.change.author for r in b.history.marks()] for b in books.values()] == [
            [],
            ["sam"],
        ]
        for rule in app.url_map.iter_rules():
            for method in rule.methods - {"OPTIONS"}:
                path = rule.rule.replace("<assignment>", "hw1")
                assert app.test_client().open(path, method=method).status_code == 403


def test_servers_on_one_folder_hand_out_different_answers_until_a_claim_ends(book, monkeypatch):
    with Gradebook(book.folder, keep_standings=True) as other:
        apps = [course({"hw1": each}) for each in (book, other, book)]
        assert len({re.search(r"reason \d", open_answer(app, "kim"))[0] for app in apps}) == 3
        assert "is open in a tab of kim" in open_answer(apps[1], "sam")
        later = claims.time.time() + claims.CLAIM_SECONDS + 1
        monkeypatch.setattr(claims.time, "time", lambda: later)
        assert "reason" in open_answer(apps[1], "sam")


def test_similar_written_answers_come_together(tmp_path):
    topics = [[f"word{topic}x{n}" for n in range(10)] for topic in range(4)]
    rng = random.Random(0)
    texts = {
        f"{n % 4}-{n}": " ".join(["the", "model", *rng.sample(topics[n % 4], 7)]) for n in range(32)
    }
    with stored_class(tmp_path, ASSIGNMENT, [graded(s, text=t) for s, t in texts.items()]) as book:
        order = "".join(a.standing.student[0] for a in answers_to(book, book.question("why")))
    assert len(re.findall(r"(\d)\1*", order)) == 4


def test_answers_that_show_something_else_are_not_identical(tmp_path):
    def with_cell(student, run, text=WRITTEN.source):
        result = graded(student, text=text)
        return replace(result, cells=(*result.cells, run))

    plot = Cell("code", "plt.plot(scores)", question="why")
    results = [
        graded("blank-1", text=WRITTEN.source),
        graded("blank-2", text=WRITTEN.source),
        with_cell("elsewhere", CellRun(Cell("markdown", "Typed at the end"))),
        with_cell("plot-1", CellRun(plot, (Output("png", "one"),))),
        with_cell("plot-2", CellRun(plot, (Output("png", "other"),))),
    ]
    with stored_class(tmp_path, ASSIGNMENT, results) as book:
        groups = groups_of(answers_to(book, book.question("why")), book, "why").values()
    [identical] = [group for group in groups if group.kind == "identical"]
    assert {answer.standing.student for answer in identical.answers} == {"blank-1", "blank-2"}
