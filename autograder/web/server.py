"""Serves the marking pages to this machine alone, and only to whoever holds the token."""

import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from flask import Flask, Response, abort, redirect, request
from werkzeug import Response as BaseResponse
from werkzeug.serving import WSGIRequestHandler, make_server

from autograder.errors import InputError
from autograder.gradebook import Gradebook
from autograder.web.marking import marking_routes
from autograder.web.refresh import PageRefresher
from autograder.web.views import page_routes, review_assets

LOOPBACK = "127.0.0.1"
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
def serve_review(folder: Path | str, port: int = 0) -> Iterator[ReviewAddresses]:
    """Serve `folder` in the background until the block ends. Port 0 is any free one."""
    token, ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
    with (
        Gradebook(folder, keep_standings=True) as gradebook,
        _listen(port) as listener,
        closing(PageRefresher(gradebook)) as refresher,
    ):
        gradebook.write_missing_files()
        refresher.refresh()
        app = Flask(__name__, static_folder=None)
        app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
        app.register_blueprint(page_routes(gradebook))
        app.register_blueprint(marking_routes(gradebook, refresher))
        _guard(app, token, ticket)
        server = make_server(
            LOOPBACK, 0, app, threaded=True, request_handler=_QuietHandler, fd=listener.fileno()
        )
        thread = threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True)
        thread.start()
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        try:
            yield ReviewAddresses(f"{address}?token={token}", f"{address}?ticket={ticket}")
        finally:
            server.shutdown()
            thread.join()


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(
            f"Can't listen on port {port}: {error.strerror}. Leave out --port to get a free one."
        ) from error


def _guard(app: Flask, token: str, ticket: str) -> None:
    """Require a local host name and the token in each request, and add the security headers.

    The token goes in every address, since a cookie would also go to other ports of this host.
    """
    unused_ticket = threading.Lock()

    def holds(name: str, secret: str) -> bool:
        return secrets.compare_digest(request.args.get(name, "").encode(), secret.encode())

    @app.before_request
    def admit() -> BaseResponse | None:
        # Any port will do, so that an SSH tunnel works.
        if request.headers.get("Host", "").rsplit(":", 1)[0] not in (LOOPBACK, "localhost"):
            abort(403, f"This page answers only as {LOOPBACK} or localhost.")
        if holds("ticket", ticket) and unused_ticket.acquire(blocking=False):
            return redirect(f"/?token={token}")
        if not holds("token", token):
            abort(403, "Open the whole address that autograder review printed, with its token.")
        return None

    @app.url_defaults
    def add_token(_endpoint: str, values: dict[str, str]) -> None:
        values["token"] = token

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(
            {
                "Content-Security-Policy": f"{review_assets().policy}; frame-ancestors 'none'",
                "Cache-Control": "no-store",
                "Referrer-Policy": "no-referrer",
                "X-Content-Type-Options": "nosniff",
            }
        )
        return response
