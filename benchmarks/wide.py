"""Times the work around grading, for a usual class and for one ten times its size.

python -m benchmarks.wide [--students 200]

The figures are processor time.
"""

import argparse
import gc
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from flask import Flask
from flask.testing import FlaskClient

import autograder
from autograder import report
from autograder.gradebook import Gradebook
from autograder.intake import find_submissions
from autograder.lms import Roster, read_roster
from autograder.serving import Course
from autograder.serving.grader import Grader
from autograder.serving.lti_platform import enrol
from autograder.serving.roster_file import load_roster
from autograder.web import MarkingContext, PageRefresher, marking_blueprint
from autograder.web.answers import key_of
from autograder.web.course.application import course_application
from autograder.web.course.release_runs import ReleaseRuns
from autograder.web.course.site import Site
from benchmarks import homework, nbgrader_peer
from benchmarks.copied_work import handing_in
from benchmarks.copied_work.labelled_class import CODE, TEXT
from benchmarks.large_class import LargeClass
from benchmarks.timing import ENVIRONMENT

# Pieces of work by name. What a generator does between two of them is not timed.
Steps = Iterator[tuple[str, Callable[[], object]]]
# The path of a student's notebook in each kind of download. Canvas's is timed with its contents.
LAYOUTS = {
    "a Moodle download": "Jane{id} Doe_{id}_assignsubmission_file_/hw.ipynb",
    "a Blackboard download": "HW_jd{id}_attempt_2020-01-09-10-00-00_hw.ipynb",
    "a Brightspace download": "{id}-77 - Jane{id} Doe - Jan 9, 2020 1022 AM/hw.ipynb",
    "GitHub Classroom's clones": "hw-submissions/hw-jd{id}/hw.ipynb",
    "a folder for each student": "jd{id}/hw.ipynb",
    "a notebook for each student": "jd{id}.ipynb",
    "those, with a helper module each": "jd{id}.ipynb",
}
SERVED = ("hw1", "hw2", "hw3", "hw4")


def commands(made: LargeClass) -> Steps:
    def read_download() -> None:
        with find_submissions([made.download], made.assignment) as found:
            assert sum(bool(work.read()[0]) for work in found.handed_in) == made.size

    def grade_again() -> None:
        assert made.grade(made.download).unchanged == made.size

    yield "Reading a Canvas download", read_download
    yield "Reading its roster", partial(read_roster, made.roster)
    with Gradebook(made.graded) as book:
        yield "`Gradebook(...).standings()`", lambda: list(book.standings())
        yield "`grades.csv` and the JSON results", book.write_missing_files
        write = partial(report.write_feedback_page, book)
        yield "The feedback pages", partial(book.write_each, book.students(), write)
        yield "`similar`, with the class report", partial(autograder.find_similar, made.graded)
        yield "The class report again", partial(report.write_class_report, book)
    yield "`grade`, with nothing changed", grade_again
    filled = made.folder / "filled.csv"
    yield "`export`", partial(autograder.export, made.graded, made.roster, "HW", filled)


def downloads(made: LargeClass) -> Steps:
    roster = Roster(read_roster(made.roster))

    def find(download: Path) -> None:
        with find_submissions([download], made.assignment) as found:
            owners = {roster.match(work.upload) for work in found.handed_in}
        assert len(owners - {None}) == made.size

    for name, layout in LAYOUTS.items():
        with zipfile.ZipFile(download := made.folder / "download.zip", "w") as archive:
            for id in made.answers:
                archive.writestr(layout.format(id=id), made.handout)
                if "helper" in name:
                    archive.writestr(f"jd{id}_plots.py", "def show(): ...")
        yield f"Whose work is in {name}", partial(find, download)


def asking(client: FlaskClient, method: str, path: str, **options: object) -> Callable[[], str]:
    def ask() -> str:
        reply = client.open(path, method=method, **options)
        assert reply.status_code < 400, reply.text
        return reply.text

    return ask


def review(made: LargeClass) -> Steps:
    with Gradebook(made.graded, keep_standings=True) as book:
        refresher, app = PageRefresher(book), Flask(__name__)
        app.register_blueprint(marking_blueprint(lambda: MarkingContext(book, refresher, "ines")))
        get, post = (partial(asking, app.test_client(), method) for method in ("GET", "POST"))
        written, student = TEXT[1], book.students()[1]
        yield "`review`: the questions", get("/")
        yield "`review`: the first answer", get(f"/answers?question={written}")
        yield "`review`: the next answer", get(f"/answers?question={written}")
        yield "`review`: a code answer", get(f"/answers?question={CODE[0]}")
        yield "`review`: the groups", get(f"/groups?question={written}")
        group = get(f"/group?question={written}&show=waiting")
        yield "`review`: a group of half the class", group
        yield "`review`: one student", get(f"/student?at={key_of(student)}")
        revision = book.question_standing(student, written).revision
        mark = {"mark": {"text": "Seen."}, "revision": revision}
        yield "Saving a mark", post(f"/mark?question={written}&at={key_of(student)}", json=mark)
        yield "The files that follow it, in the background", refresher.close
        revisions = dict(re.findall(r'value="(\w+)" data-revision="(.*?)"', group()))
        marks = {"revisions": revisions, "points": 1}
        yield "Marking half the class at once", post(f"/group?question={written}", json=marks)
        yield "The files that follow that, in the background", refresher.close


def hand_in_everything(course: Course, made: LargeClass) -> None:
    """Give each assignment a copy of the class's gradebook, and each student three attempts."""
    limits, now = course.settings.limits, datetime.now(UTC)
    with course.database.transaction():
        for name in SERVED:
            (course.folder / name).mkdir()
            shutil.copy(made.graded / "gradebook.sqlite", course.folder / name)
            course.database.run("INSERT INTO releases VALUES (?, '', 0, NULL)", name)
            for student in course.people.students() * 3:
                attempt = course.attempts.add(name, student.id, "hw.ipynb", b"", now, limits)
                course.attempts.set_done(attempt, 0)


def serve(made: LargeClass) -> Steps:
    root = made.folder / "course"
    (root / "solutions").mkdir(parents=True)
    (root / "course.toml").write_text("[grades]\nslip_days = 3\ndrop_lowest = 1\n")
    students = [f"doejane{id}_{id}" for id in made.answers]
    rows = "".join(f"{student},Jane {student},student\n" for student in students)
    (root / "roster.csv").write_text(f"username,name,role\nines,Ines,instructor\n{rows}")
    with Course(root) as course, closing(Grader(course, 1, None)) as grader:
        yield "`serve`: a new roster", partial(load_roster, course, None)
        yield "`serve`: that roster again", partial(load_roster, course, None)
        listed = [{"user_id": id, "email": id, "roles": ["Learner"]} for id in students[::-1]]
        yield "`serve`: the same people by LTI", partial(enrol, course, listed)
        hand_in_everything(course, made)
        app = course_application(Site(course, grader, ReleaseRuns(root, None)))

        def visitor(id: str, method: str = "GET") -> Callable[[str], Callable[[], str]]:
            token = course.tokens.issue(course.people.get(id), "personal")
            headers = {"Authorization": f"Bearer {token}"}
            return partial(asking, app.test_client(), method, headers=headers)

        staff, student = visitor("ines"), visitor(students[0])
        yield f"`serve`: the staff's first page, with {len(SERVED)} assignments", staff("/")
        yield "`serve`: that page again", staff("/")
        yield "`serve`: the staff's page of an assignment", staff("/staff/hw1/")
        yield "`serve`: the people", staff("/people")
        yield "`serve`: publishing", visitor("ines", "POST")("/staff/hw1/publish")
        yield "`serve`: the course's grades", staff("/grades.csv")
        yield "`serve`: a student's first page", student("/")
        yield "`serve`: a student's assignment", student("/assignments/hw1")
        yield "`serve`: a student's feedback", student("/assignments/hw1/feedback")


def importing(made: LargeClass) -> Steps:
    """The nbgrader source has a question for every twenty students."""
    solutions = [handing_in.SOLUTION[name] for name in CODE]
    questions = {
        f"q{n}": (solutions[n % len(solutions)], ["len(X) == 768"]) for n in range(made.size // 20)
    }
    task, folder = homework.Homework("hw", handing_in.SETUP, questions), made.folder / "nbgrader"
    nbgrader_peer.write_notebook(task, folder, None)
    convert = partial(autograder.import_nbgrader, folder / "hw.ipynb", made.folder / "imported")
    yield "`import` of a question for every 20 students", convert
    line = [sys.executable, "-c", "import autograder"]
    yield "Python with `import autograder`", partial(subprocess.run, line, env=ENVIRONMENT)


def processor_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure(size: int) -> dict[str, float]:
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        made = LargeClass(Path(folder), size)
        for steps in (commands, downloads, review, serve, importing):
            for name, work in steps(made):
                gc.collect()  # Or an earlier step's garbage may be charged to this one.
                began = processor_seconds()
                work()
                seconds[name] = processor_seconds() - began
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=200)
    size = parser.parse_args().students
    measure(40)  # So that no figure includes an import, or the compiling of a template.
    small, large = measure(size), measure(10 * size)
    print(f"| Work | {size:,} students | {10 * size:,} | Ratio |\n| --- | --- | --- | --- |")
    for name, seconds in small.items():
        print(f"| {name} | {seconds:.3f} s | {large[name]:.3f} s | {large[name] / seconds:.1f} |")


if __name__ == "__main__":
    main()
