"""Real browsers, and a loopback listener that notes whatever a page tries to fetch."""

import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

# A fixture that has `params=BROWSERS` and calls `launch(request.param)` runs its tests in each.
BROWSERS = ("chromium", "firefox")
_PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
# This channel drives a stock Firefox, over WebDriver BiDi. Its own request for an icon, which our
# policy blocks, would count as an error of the page, and Playwright can't follow Back to a page
# that it kept in memory.
_FOR_FIREFOX = {
    "channel": "moz-firefox",
    "firefox_user_prefs": {
        "browser.chrome.site_icons": False,
        "browser.sessionhistory.max_total_viewers": 0,
    },
}


@contextmanager
def launch(name):
    """The system's own browser, under Playwright."""
    sync_api = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, _PROGRAMS[name])), None)
    if program is None:
        pytest.skip(f"the pages are tested in {name}, which is not on the PATH")
    sync_api.expect.set_options(timeout=30_000)
    options = _FOR_FIREFOX if name == "firefox" else {}
    with sync_api.sync_playwright() as playwright:
        browser = getattr(playwright, name).launch(executable_path=program, **options)
        try:
            yield browser
        finally:
            browser.close()


def chromium():
    return launch("chromium")


@contextmanager
def listener():
    """Yields its address and the paths that were asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()


def assert_inert(page, own_scripts=0):
    """Nothing in the page could run or fetch, even if its policy were not there."""
    assert page.title() != "ran"
    assert page.locator("body").is_visible()
    assert page.locator("script").count() == own_scripts
    assert page.locator("style").count() == 1
    assert page.locator("iframe, link, base, body meta, [style], [onerror], [onload]").count() == 0
    assert page.locator("[src]:not([src^='data:image/']), .cell form, .prose a").count() == 0
