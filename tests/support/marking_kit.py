"""Steps on the marking pages, for tests in a browser. Their fixtures are in web/conftest.py."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect
STUDENTS = ["student-01", "student-02", "student-03"]


def author(page):
    return "student-0" + page.locator("#answer .prose").inner_text().split()[-1]


def swapping(page, action):
    """Do `action`, and wait until the next page is drawn."""
    page.evaluate("document.querySelector('main').dataset.old = 1")
    action()
    expect(page.locator("main:not([data-old])")).to_be_visible()


def go(page, key):
    swapping(page, lambda: page.keyboard.press(key))


def follow(page, name):
    swapping(page, page.get_by_role("link", name=name).first.click)


def saved(page):
    expect(page.locator("#status")).to_have_text("Saved")


def written(book, student):
    return book.standing(student).questions[1]


def add_comment(page, text, points=""):
    page.fill("#comment-text", text)
    page.fill("#comment-points", points)
    page.click("#comment-save")
    expect(page.locator(".apply[aria-pressed=true]", has_text=text)).to_be_visible()
