"""Joins submissions to the roster and to their extensions."""

from collections.abc import Iterable

from autograder.gradebook.lateness import lateness_of
from autograder.gradebook.records import Course, Entry, Lateness
from autograder.people import Directory, Extension, Person, Roster


class ClassList:
    def __init__(self, course: Course) -> None:
        self.course = course
        self.roster = Roster(course.roster)
        self._extensions: Directory[Extension] = Directory()
        for extension in course.extensions:
            self._extensions.add(extension, [extension.who], [extension.who])

    def describe(self, entry: Entry) -> tuple[str, Lateness]:
        """The student's name, and how late they were."""
        arrival = entry.arrival
        person = self.roster.match(arrival)
        extension = next(iter(self.extensions_of(entry, person)), None)
        policy = self.course.assignment.settings.late
        name = (person and person.name) or (arrival.name if arrival.lms else entry.student)
        return name, lateness_of(arrival.time, arrival.marked_late, policy, extension)

    def extensions_of(self, entry: Entry, person: Person | None) -> list[Extension]:
        if not self.course.extensions:
            return []
        ids = [entry.student, entry.arrival.lms_id, *(person.ids if person else ())]
        names = [entry.arrival.name, person.name if person else ""]
        found = [extension for id in ids for extension in self._extensions.with_id(id)]
        found += [extension for name in names for extension in self._extensions.with_name(name)]
        return list(dict.fromkeys(found))

    def missing(self, entries: Iterable[Entry]) -> list[str]:
        present = {self.roster.match(entry.arrival) for entry in entries}
        return [person.label for person in self.roster.people if person not in present]

    def unmatched(self, entries: Iterable[Entry]) -> list[str]:
        if not self.roster.people:
            return []
        return [entry.student for entry in entries if not self.roster.match(entry.arrival)]
