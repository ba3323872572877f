"""Serves the demo's course, to which part of the sample class has handed in."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from autograder.demo.run import CELL_SECONDS, NAME, write_demo
from autograder.serving import Course, release
from autograder.serving.roster_file import load_roster
from autograder.web.course import serve_course

# Each role's link is that of its first person. The students after the first have handed in.
ROSTER = """\
username,name,role
imani,Imani Okafor,instructor
tomas,Tomas Lindqvist,assistant
sam,Sam Rivera,student
ada,Ada Novak,student
bo,Bo Chen,student
cleo,Cleo Martin,student
dev,Dev Patel,student
eli,Eli Haddad,student
"""
SAMPLES = ("right-as-the-solution", "wrong-several-ways-", "broken-syntax-error")
COURSE_SETTINGS = f"""\
title = "A sample course"

[grades]
slip_days = 3

[practice.{NAME}]
hints = 3
"""
ASSIGNMENT_SETTINGS = """\
[limits]
cell_seconds = {seconds}

[late]
due = "{due} 23:59"
timezone = "UTC"
penalty_per_day = 10
"""


@contextmanager
def serve_demo(out: Path, port: int = 0) -> Iterator[dict[str, str]]:
    """Serve the sample course until the block ends, and yield a link for each role."""
    due = date.today() + timedelta(days=7)
    files = {
        "roster.csv": ROSTER,
        "course.toml": COURSE_SETTINGS,
        f"solutions/{NAME}/settings.toml": ASSIGNMENT_SETTINGS.format(
            seconds=3 * CELL_SECONDS, due=due
        ),
    }
    _, submissions = write_demo(out, {name: text.encode() for name, text in files.items()})
    with Course(out) as course:
        load_roster(course, None)
        release(course, NAME)
        samples = sorted(path for path in submissions if path.name.startswith(SAMPLES))
        for student, sample in zip(("ada", "bo", "cleo", "dev", "eli"), samples, strict=False):
            if not course.attempts.of(NAME, student):
                work = f"{NAME}.ipynb", sample.read_bytes(), datetime.now(UTC)
                course.attempts.add(NAME, student, *work, course.settings.limits)
        with serve_course(course, port=port):
            people = filter(None, map(course.people.get, ("imani", "tomas", "sam")))
            yield {p.role: course.link(course.tokens.issue(p, "personal")) for p in people}
