"""Decides who is graded in a run, and streams them through the engine into the gradebook."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from msgspec import structs

from autograder import intake, report
from autograder.assignment import Assignment
from autograder.gradebook import (
    Course,
    Entry,
    Gradebook,
    Inputs,
    digest,
    entry_of,
)
from autograder.grading.plan import installed_libraries, still_stands
from autograder.intake import Parcel
from autograder.people import Arrival
from autograder.submission import Submission

if TYPE_CHECKING:
    from autograder.engine import Engine
    from autograder.engine.cluster import ClusterEngine


class Batch:
    """Only the submissions under way are in memory."""

    def __init__(self, book: Gradebook, assignment: Assignment, course: Course) -> None:
        self.book = book
        self.assignment = assignment
        self.course = course
        self.libraries = installed_libraries()
        # An Entry stands for work from an earlier run, whose files are in the gradebook.
        self.to_grade: dict[str, Parcel | Entry] = {}
        # The same work, found at another path or with another time.
        self.moved: list[Entry] = []
        self._under_way: dict[str, tuple[Arrival, Inputs, dict[str, bytes]]] = {}

    def plan(
        self, entries: Mapping[str, Entry], sources: Mapping[str, Parcel | Entry], *, everyone: bool
    ) -> None:
        for student, source in sources.items():
            entry = entries.get(student)
            if everyone or not entry or not still_stands(entry, self.course, self.libraries):
                self.to_grade[student] = source
            elif isinstance(source, Parcel):
                arrival = structs.replace(source.arrival, problem=entry.arrival.problem)
                if digest(source.read()) != entry.inputs.files:
                    self.to_grade[student] = source
                elif arrival != entry.arrival:
                    self.moved.append(structs.replace(entry, arrival=arrival))

    def grade(
        self, engine: "Engine | ClusterEngine", progress: Callable[[int, int], object]
    ) -> None:
        total = len(self.to_grade)
        progress(0, total)
        # Compiled now, while the engine is still loading its libraries on another core.
        for page in ("page.html", "parts.html", "feedback.html", "class.html"):
            report.templates().get_template(page)
        submissions = self._submissions()
        # With no name to hold it, an error here closes the engine's iterator and stops its work.
        for done, result in enumerate(engine.grade(self.assignment, submissions, count=total), 1):
            arrival, inputs, files = self._under_way.pop(result.student)
            self.book.record(entry_of(result, self.assignment, arrival, inputs), result, files)
            report.write_feedback_page(self.book, result.student, result)
            progress(done, total)

    def _submissions(self) -> Iterator[Submission]:
        limits = self.assignment.settings.limits
        for student, source in self.to_grade.items():
            if isinstance(source, Parcel):
                files, problem = source.read()
            else:
                files, problem = self.book.files(student), source.arrival.problem
            inputs = Inputs(digest((files, problem)), self.course.digest, limits, self.libraries)
            arrival = structs.replace(source.arrival, problem=problem)
            self._under_way[student] = arrival, inputs, files
            if problem:
                yield Submission(student, unreadable=problem)
            else:
                yield intake.read_submission(student, files, self.assignment)
