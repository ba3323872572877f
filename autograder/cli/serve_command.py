"""`autograder serve`."""

import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.cli.options import roster_option, scheduler_option

if TYPE_CHECKING:
    from autograder.serving import Course


@click.command("serve", short_help="Run the course's server, where students hand in.")
@roster_option
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--jobs", type=click.IntRange(1), help="Attempts graded at once. Default: the cores.")
@scheduler_option
def command(
    roster: Path | None, port: int, host: str, jobs: int | None, scheduler: str | None
) -> None:
    """Serve the course in this folder: students hand in and read feedback, and staff mark.

    `autograder release` opens an assignment, and `autograder token` prints a person's link. Both
    work while the server runs. All that it stores is in served/.
    """
    from autograder.report.text import counted, one_line
    from autograder.serving import Course
    from autograder.web.course import serve_course

    # The grader's threads would otherwise keep a request waiting 5 ms at each of its steps.
    sys.setswitchinterval(0.0005)
    with Course() as course:
        read_roster(course, roster)
        with serve_course(course, host=host, port=port, jobs=jobs, scheduler=scheduler) as url:
            students = counted(len(course.people.students()), "student")
            released = ", ".join(course.released()) or "nothing yet (`autograder release NAME`)"
            wait_for_stop(
                f"Serving {one_line(course.title)} at {url}\n{students}. Released: {released}.\n"
                "`autograder token PERSON` prints a personal link."
            )


def read_roster(course: "Course", roster: Path | None) -> None:
    from autograder.serving.roster_file import load_roster

    for member in load_roster(course, roster):
        click.echo(f"{member.id} is no longer on the roster, and can't sign in.", err=True)


def wait_for_stop(message: str) -> None:
    with suppress(KeyboardInterrupt):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        click.echo(f"{message}\nPress Ctrl-C to stop.")
        while True:
            time.sleep(3600)
