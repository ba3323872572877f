"""Joins submissions to the roster and to their extensions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from autograder.errors import InputError
from autograder.gradebook.lateness import lateness_of
from autograder.gradebook.records import Course, Entry, Lateness
from autograder.people import Arrival, Directory, Extension, Person, Roster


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
        lateness = lateness_of(
            arrival.time or (person.submitted if person else None),
            arrival.marked_late or arrival.lms == "moodle",
            self.course.assignment.settings.late,
            next(iter(self._extensions_of(entry.student, arrival, person)), None),
        )
        name = (person and person.name) or (arrival.name if arrival.lms else entry.student)
        return name, lateness

    def missing(self, entries: Iterable[Entry]) -> list[str]:
        if not self.roster.people:
            return []
        present = {self.roster.match(entry.arrival) for entry in entries}
        return [person.label for person in self.roster.people if person not in present]

    def unmatched(self, entries: Iterable[Entry]) -> list[str]:
        if not self.roster.people:
            return []
        return [entry.student for entry in entries if not self.roster.match(entry.arrival)]

    def unused_extensions(self, arrivals: Mapping[str, Arrival]) -> list[str]:
        """Those that name nobody we know of. One that could be two people's is an error."""
        holders: dict[Extension, dict[object, str]] = defaultdict(dict)
        for student, arrival in arrivals.items() if self.course.extensions else ():
            person = self.roster.match(arrival)
            extensions = self._extensions_of(student, arrival, person)
            if len(extensions) > 1:
                rows = " and ".join(f'"{extension.who}"' for extension in extensions)
                raise InputError(f"The extensions for {rows} are both {student}'s. Keep one row.")
            for extension in extensions:
                holders[extension][person or student] = student
        for extension, students in holders.items():
            if len(students) > 1:
                raise InputError(
                    f'The extension for "{extension.who}" fits {" and ".join(students.values())}. '
                    "Write one of those in its place, or an id."
                )
        return [
            extension.who
            for extension in self.course.extensions
            if extension not in holders and not self.roster.find(extension.who)
        ]

    def _extensions_of(
        self, student: str, arrival: Arrival, person: Person | None
    ) -> list[Extension]:
        if not self.course.extensions:
            return []
        ids = [student, arrival.lms_id, *((person.lms_id, *person.ids) if person else ())]
        names = [arrival.name, person.name if person else ""]
        found = [extension for id in ids for extension in self._extensions.with_id(id)]
        found += [extension for name in names for extension in self._extensions.with_name(name)]
        return list(dict.fromkeys(found))
