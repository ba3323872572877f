"""Runs a course's application on Waitress, with its grader beside it."""

import logging
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any
from urllib.parse import urlsplit

from flask import Flask
from waitress import wasyncore
from waitress.server import create_server

from autograder.engine.coordinator.cluster import ClusterEngine
from autograder.engine.sandbox import choose_confinement
from autograder.errors import InputError, SandboxError
from autograder.gradebook.store import one_run_at_a_time
from autograder.serving import Course
from autograder.serving.attempts import MB
from autograder.serving.course import DEFAULT_PORT
from autograder.serving.grader import Grader
from autograder.web.address import LOOPBACK
from autograder.web.course.access import Route
from autograder.web.course.application import course_application
from autograder.web.course.release_runs import ReleaseRuns
from autograder.web.course.site import Site

# Many, since a marker's request may wait for the gradebook, and a receipt must not wait for those.
THREADS = 32
CONNECTIONS = 800
IDLE_SECONDS = 30
# Up to this multiple of the limit, an upload is read, so that its sender gets our refusal. Waitress
# refuses a larger one unread.
OVERSIZE = 5


@contextmanager
def serve_course(
    course: Course,
    *,
    host: str = LOOPBACK,
    port: int = DEFAULT_PORT,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[str]:
    """Serve the course in the background until the block ends, and yield its address."""

    def already_served() -> None:
        raise InputError(f"{course.root} is being served already. Stop that server first.")

    _require_a_place_to_grade(scheduler)
    with ExitStack() as stack:
        stack.enter_context(one_run_at_a_time(course.folder, already_served))
        listener = stack.enter_context(_listen(host, port))
        shown = f"[{host}]" if ":" in host else host
        course.database.set_fact("url", f"http://{shown}:{listener.getsockname()[1]}")
        grader = stack.enter_context(closing(Grader(course, jobs, scheduler)))
        releases = stack.enter_context(closing(ReleaseRuns(course.root, scheduler)))
        app = course_application(Site(course, grader, releases), _extras(course, grader, stack))
        grader.start()
        stack.enter_context(_running(app, listener, course))
        yield course.url


def _extras(course: Course, grader: Grader, stack: ExitStack) -> list[Route]:
    """The routes of the other ways to sign in that are set up."""
    routes = []
    if lti := course.settings.lti:
        with _needing("lti"):
            from autograder.web.course.lti import lti_routes
        routes += lti_routes(course, lti, grader.problems, stack)
    if os.environ.get("JUPYTERHUB_SERVICE_NAME"):
        prefix = os.environ["JUPYTERHUB_SERVICE_PREFIX"].rstrip("/")
        if urlsplit(course.url).path != prefix:
            raise InputError(f'Add url = "https://HUB{prefix}" to course.toml.')
        with _needing("hub"):
            from autograder.web.course.hub import hub_routes
        routes += hub_routes()
    return routes


@contextmanager
def _needing(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"This course needs the `{extra}` extra ({error}). In a clone of this project, run: "
            f'pip install ".[{extra}]"'
        ) from error


def _require_a_place_to_grade(scheduler: str | None) -> None:
    if scheduler:
        with ClusterEngine(scheduler):
            return
    try:
        choose_confinement("require", fork=True)
    except SandboxError as error:
        raise SandboxError(
            "This system can't confine student code, and the server never runs it unconfined. "
            "Serve on Linux with seccomp and Landlock or user namespaces, or give --scheduler."
        ) from error


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"Can't listen on {host}, port {port}: {error.strerror}. Choose another with --port."
        ) from error


@contextmanager
def _running(app: Flask, listener: socket.socket, course: Course) -> Iterator[None]:
    # It would note every request that waits for a thread.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    address = urlsplit(course.url)
    channels: dict[int, Any] = {}
    server: Any = create_server(
        app,
        channels,
        sockets=[listener],
        threads=THREADS,
        connection_limit=CONNECTIONS,
        channel_timeout=IDLE_SECONDS,
        cleanup_interval=IDLE_SECONDS // 3,
        asyncore_use_poll=True,
        max_request_body_size=OVERSIZE * course.settings.limits.attempt_mb * MB,
        url_scheme=address.scheme,
        url_prefix=address.path,
        ident="autograder",
    )
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
        thread.join()
