"""Real Chromium, and a loopback listener that notes whatever a page tries to fetch."""

import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@contextmanager
def chromium():
    sync_api = pytest.importorskip("playwright.sync_api")
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("the pages are tested in Chromium, which is not on the PATH")
    sync_api.expect.set_options(timeout=30_000)
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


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
