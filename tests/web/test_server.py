import html
import json
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection
from urllib.parse import urlsplit

import msgspec
import psutil
import pytest
from click.testing import CliRunner
from sample_results import ASSIGNMENT, WRITTEN, graded, not_graded
from source_kit import question, write_source
from stored_class import stored_class

from autograder.build import compile_assignment
from autograder.cli import main
from autograder.grading.config import config_for
from autograder.model.cell import Cell
from autograder.model.result import CellRun
from autograder.report import write_missing_pages
from autograder.web import refresh, serve_review


@pytest.fixture
def book(tmp_path):
    results = [graded("student-01"), graded("student-02", right=False)]
    unread = not_graded("student-03", "student-03.ipynb is empty.")
    with stored_class(tmp_path, ASSIGNMENT, [*results, unread]) as book:
        yield book


@pytest.fixture
def review(book):
    with serve_review(book.folder) as review:
        yield review


def ask(url, path=None, body=None, **headers):
    parts = urlsplit(url)
    with closing(HTTPConnection(parts.hostname, parts.port)) as connection:
        content = None if body is None else json.dumps(body)
        connection.request(
            "POST" if content else "GET", path or f"/?{parts.query}", content, headers
        )
        response = connection.getresponse()
        return response.status, response.read().decode()


def answer_page(url, query="question=why&find=student-01"):
    return ask(url, f"/answers?{query}&{urlsplit(url).query}")


def panel(url, **query):
    """Where the page sends marks and comments, and the revision that it shows."""
    _, page = answer_page(url, **query)
    mark, comment = (re.search(f'data-{n}="(.*?)"', page)[1] for n in ("mark", "comment"))
    revision = json.loads(re.search("data-state='(.*?)'", page)[1])["revision"]
    return html.unescape(mark), html.unescape(comment), revision


def test_requests_need_the_token_and_a_local_host(review, book):
    mark, _, revision = panel(review.url)
    change = {"mark": {"points": 1}, "revision": revision}
    for path in ("/", "/?token=", "/?token=wrong", "/?token=%C3%A9", "/answers?question=why"):
        assert ask(review.url, path)[0] == 403
    assert ask(review.url, mark.replace("token=", "token=x"), change)[0] == 403
    for host in ("course.example", "localhost.course.example:80", ""):
        assert ask(review.url, Host=host)[0] == 403
        assert ask(review.url, mark, change, Host=host)[0] == 403
    assert book.standing("student-01").questions[1].mark is None
    assert ask(review.url, Host="localhost:9000")[0] == 200


def test_the_address_given_to_the_browser_works_once(review):
    assert [ask(review.single_use_url)[0] for _ in range(2)] == [302, 403]


def test_of_simultaneous_saves_from_one_revision_exactly_one_wins(review, book):
    mark, _, revision = panel(review.url)

    def save(points):
        return ask(review.url, mark, {"mark": {"points": points}, "revision": revision})[0]

    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(save, range(4)))
    assert sorted(statuses) == [200, 409, 409, 409]
    assert book.standing("student-01").questions[1].score == statuses.index(200)


@pytest.mark.parametrize(
    "bad", [{"points": -1}, {"points": 4}, {"points": float("nan")}, {"comment_ids": ["x"]}, "text"]
)
def test_a_bad_mark_is_refused_with_a_message(review, book, bad):
    mark, _, revision = panel(review.url)
    status, reply = ask(review.url, mark, {"mark": bad, "revision": revision})
    assert status == 400
    assert json.loads(reply)["error"]
    assert book.standing("student-01").questions[1].mark is None


def test_a_comment_edited_elsewhere_is_not_overwritten(review, book):
    _, comment, _ = panel(review.url)
    was = msgspec.to_builtins(book.add_comment("why", "Vague", -1))
    edits = [{"text": text, "points": -1, "was": was} for text in ("First", "Second")]
    assert [ask(review.url, comment, edit)[0] for edit in edits] == [200, 400]
    assert [comment.text for comment in book.comments()] == ["First"]


def test_filters_and_the_search_pick_their_answers(review):
    assert "student-02" in answer_page(review.url, "question=accuracy&show=lost&names=1")[1]
    unread = answer_page(review.url, "question=why&show=unread")[1]
    assert "Show names to see why" in unread
    assert "student-03" not in unread
    several = answer_page(review.url, "question=why&find=student")[1]
    assert all(f"student-0{number}" in several for number in (1, 2, 3))
    assert "No student has that name" in answer_page(review.url, "question=why&find=nobody")[1]
    assert answer_page(review.url, "question=gone")[0] == 404


def test_a_large_class_has_its_report_by_the_time_review_ends(book, monkeypatch):
    monkeypatch.setattr(refresh, "SMALL_CLASS", 0)
    monkeypatch.setattr(refresh, "PAUSE_SECONDS", 600)
    with serve_review(book.folder) as review:
        mark, _, revision = panel(review.url)
        ask(review.url, mark, {"mark": {"points": 2.75}, "revision": revision})
        assert "4.75" in book.feedback_path("student-01").read_text()
        assert not book.report_path.exists()
    assert "4.75" in book.report_path.read_text()


def test_the_command_listens_on_loopback_without_the_scientific_stack(book):
    write_missing_pages(book)  # As `grade` leaves it: the search for copies needs NumPy.
    command = [sys.executable, "-X", "importtime", "-m", "autograder", "review", book.folder]
    pipes = {"stdout": subprocess.PIPE, "stderr": (book.folder / "log").open("w"), "text": True}
    with pipes["stderr"], subprocess.Popen([*command, "--no-browser"], **pipes) as process:
        try:
            url = process.stdout.readline().split()[-1]
            sockets = psutil.Process(process.pid).net_connections()
            assert answer_page(url)[0] == 200
        finally:
            process.send_signal(signal.SIGTERM)
    log = (book.folder / "log").read_text()
    assert process.returncode == 0
    assert {s.laddr.ip for s in sockets} == {"127.0.0.1"}
    assert "flask" in log
    assert not re.search(r"\| +(numpy|pandas|sklearn|otter|IPython|nbformat)$", log, re.MULTILINE)
    assert urlsplit(url).query not in log


def test_a_wrong_folder_or_a_busy_port_is_explained(review, book):
    wrong = CliRunner().invoke(main, ["review", str(book.folder / "results")])
    assert wrong.exit_code == 1
    assert "holds no grades" in wrong.output
    port = str(urlsplit(review.url).port)
    busy = CliRunner().invoke(main, ["review", str(book.folder), "--port", port])
    assert busy.exit_code == 1
    assert f"port {port}" in busy.output


@pytest.mark.parametrize(("text", "shown"), [(WRITTEN.source, True), ("", True), ("Mine", False)])
def test_an_answer_typed_in_the_wrong_cell_is_shown(tmp_path, text, shown):
    result = graded("student-01", text=text)
    stray = CellRun(Cell("markdown", "Typed at the very end", number=7))
    result = replace(result, cells=(*result.cells, stray))
    with stored_class(tmp_path, ASSIGNMENT, [result]), serve_review(tmp_path) as review:
        assert ("Typed at the very end" in answer_page(review.url)[1]) == shown


def test_a_restart_keeps_the_address_until_its_private_file_is_deleted(book):
    def address():
        with serve_review(book.folder) as review:
            return urlsplit(review.url)

    first = address()
    assert address() == first
    [file] = book.folder.glob(".review-*")
    assert file.stat().st_mode & 0o077 == 0
    file.unlink()
    assert address().query != first.query


def test_markers_see_the_solutions_plot_and_students_do_not(tmp_path):
    drawing = "import matplotlib.pyplot as plt\nplt.plot([1, 2]) # SOLUTION"
    cells = question("why", drawing, (), "manual: true\npoints: 3")
    built = compile_assignment(write_source(tmp_path / "source", cells))
    [plot] = built.solution_plots["why"]
    assert config_for(built).digest == config_for(replace(built, solution_plots={})).digest
    assignment = replace(ASSIGNMENT, solution_plots=built.solution_plots)
    with (
        stored_class(tmp_path / "out", assignment, [graded("student-01")]) as book,
        serve_review(book.folder) as review,
    ):
        assert plot.data in answer_page(review.url)[1].partition('id="model-answer"')[2]
        assert plot.data not in book.feedback_path("student-01").read_text()
