import pytest
from browser import BROWSERS, launch
from sample_results import ASSIGNMENT
from stored_class import stored_class


@pytest.fixture
def store(tmp_path):
    books = []

    def store(*results, assignment=ASSIGNMENT, **options):
        books.append(stored_class(tmp_path, assignment, results, **options))
        return books[-1]

    yield store
    for book in books:
        book.close()


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    with launch(request.param) as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A page of a phone's size."""
    with browser.new_context(viewport={"width": 375, "height": 700}) as context:
        yield context.new_page()
