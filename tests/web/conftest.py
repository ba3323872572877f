from contextlib import ExitStack

import pytest
from browser import BROWSERS, launch
from sample_results import ASSIGNMENT, graded, not_graded
from stored_class import stored_class

from autograder.web import serve_review


@pytest.fixture(scope="module", params=BROWSERS)
def context(request):
    with launch(request.param) as browser:
        yield browser.new_context()


@pytest.fixture
def book(tmp_path):
    results = [graded(f"student-0{n}", right=n != 2, text=f"reason {n}") for n in (1, 2, 3)]
    with stored_class(tmp_path, ASSIGNMENT, [*results, not_graded("student-04")]) as book:
        yield book


@pytest.fixture
def server():
    """Holds the running `review`. Close it to stop that."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def open_tab(context, book, server):
    from marking_kit import follow

    errors = []
    review = server.enter_context(serve_review(book.folder, marker="kim"))

    def open_tab(question="why", address=None):
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(address or review.url)
        if question and not address:
            follow(page, question)
        return page

    yield open_tab
    for page in context.pages:
        page.close()
    assert not errors
