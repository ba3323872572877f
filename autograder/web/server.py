"""Serves the marking pages to this machine alone, and only to whoever holds the token."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from flask import Flask, abort, redirect, request, url_for
from werkzeug import Response
from werkzeug.serving import WSGIRequestHandler, make_server

from autograder.gradebook import Gradebook, login
from autograder.web.address import LOOPBACK, listen, remember
from autograder.web.blueprint import marking_blueprint
from autograder.web.context import MarkingContext
from autograder.web.refresh import PageRefresher

LONGEST_NAME = 60
MAX_REQUEST_BYTES = 1_000_000


@dataclass(frozen=True)
class ReviewAddresses:
    """The addresses of a running marking server."""

    url: str
    # Leads to `url`, once. It is what a browser is started with, since any user of the machine
    # can read a command line.
    single_use_url: str


class _QuietHandler(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Log nothing, since every address holds the token."""


@contextmanager
def serve_review(
    folder: Path | str, port: int = 0, marker: str | None = None
) -> Iterator[ReviewAddresses]:
    """Serve `folder` in the background until the block ends.

    Port 0 is the last one used, or any free one. `marker` is the author of the marks from a tab
    that gives no name of its own, and by default the user's login.
    """
    ticket = secrets.token_urlsafe(24)
    with ExitStack() as stack:
        book = stack.enter_context(Gradebook(folder, keep_standings=True))
        listener, token = listen(book.folder, port)
        port = stack.enter_context(listener).getsockname()[1]
        remember(book.folder, port, token)
        stack.callback(remember, book.folder, port, token)
        refresher = stack.enter_context(closing(PageRefresher(book)))
        refresher.refresh()
        app = _application(book, refresher, marker or login())
        _guard(app, token, ticket)
        server = make_server(
            LOOPBACK, 0, app, threaded=True, request_handler=_QuietHandler, fd=listener.fileno()
        )
        thread = threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(server.shutdown)
        address = f"http://{LOOPBACK}:{port}/"
        yield ReviewAddresses(f"{address}?token={token}", f"{address}?ticket={ticket}")


def _application(book: Gradebook, refresher: PageRefresher, default_marker: str) -> Flask:
    def given_name() -> str:
        return " ".join(request.args.get("marker", "").split())[:LONGEST_NAME]

    def context() -> MarkingContext:
        return MarkingContext(book, refresher, given_name() or default_marker, asks_name=True)

    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.register_blueprint(marking_blueprint(context))

    @app.url_defaults
    def keep_name(_endpoint: str, values: dict[str, str]) -> None:
        if name := given_name():
            values["marker"] = name

    return app


def _guard(app: Flask, token: str, ticket: str) -> None:
    """Require a local host name and the token in each request.

    The token goes in every address, since a cookie would also go to other ports of this host.
    """
    unused_ticket = threading.Lock()

    def holds(name: str, secret: str) -> bool:
        return secrets.compare_digest(request.args.get(name, "").encode(), secret.encode())

    @app.before_request
    def admit() -> Response | None:
        # Any port will do, so that an SSH tunnel works.
        if request.headers.get("Host", "").rsplit(":", 1)[0] not in (LOOPBACK, "localhost"):
            abort(403, f"This page answers only as {LOOPBACK} or localhost.")
        if holds("ticket", ticket) and unused_ticket.acquire(blocking=False):
            return redirect(url_for("marking.questions"))
        if not holds("token", token):
            abort(403, "Open the whole address that autograder review printed, with its token.")
        return None

    @app.url_defaults
    def add_token(_endpoint: str, values: dict[str, str]) -> None:
        values["token"] = token
