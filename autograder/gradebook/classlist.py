"""Joins submissions to the roster and to their extensions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec import structs

from autograder.errors import InputError
from autograder.gradebook.lateness import lateness_of
from autograder.gradebook.records import ExtraTime, GradebookEntry, GradingConfig, Lateness
from autograder.lms import Roster, system_named
from autograder.model.people import Directory, Extension, Person, Upload


class ClassList:
    """Looks up each submission's person and extension in a `GradingConfig`."""

    def __init__(
        self, config: GradingConfig, extra_time: Mapping[str, ExtraTime] | None = None
    ) -> None:
        self.config = config
        self.extra_time = dict(extra_time or {})
        self.roster = Roster(config.roster)
        self._has_warnings = any(person.warnings for person in config.roster)
        self._extensions: Directory[Extension] = Directory()
        for extension in config.extensions:
            self._extensions.add(extension, [extension.who], [extension.who])

    def describe(self, entry: GradebookEntry) -> tuple[str, Lateness]:
        """The student's name, and how late they were."""
        upload = entry.upload
        person = self.roster.match(upload)
        name = (person and person.name) or (upload.name if upload.lms else entry.student)
        return name, self._lateness(entry.student, upload, person, None)

    def lateness(self, student: str, upload: Upload, slip_days: int) -> Lateness:
        """How late the upload would be with that many slip days, in place of those now spent."""
        return self._lateness(student, upload, self.roster.match(upload), slip_days)

    def _lateness(
        self, student: str, upload: Upload, person: Person | None, slip_days: int | None
    ) -> Lateness:
        extension = next(iter(self._extensions_of(student, upload, person)), Extension(""))
        extra = self.extra_time.get(student, ExtraTime())
        usual = lateness_of(None, False, self.config.assignment.settings.late).due
        # The usual date may have moved past the extension since it was granted.
        if extra.due and usual and extra.due > usual:
            extension = structs.replace(extension, due=extra.due, days=0)
        if days := extra.slip_days if slip_days is None else slip_days:
            extension = structs.replace(extension, days=extension.days + days)
        return lateness_of(
            upload.time or (person.submitted if person else None),
            system_named(upload.lms).may_be_late(upload),
            self.config.assignment.settings.late,
            extension,
            person.due if person else None,
        )

    def with_warnings(self, entry: GradebookEntry) -> GradebookEntry:
        """The entry with what the roster says about the work, such as that it is a draft."""
        if not (self._has_warnings and (person := self.roster.match(entry.upload))):
            return entry
        upload = structs.replace(entry.upload, warnings=entry.upload.warnings + person.warnings)
        return structs.replace(entry, upload=upload)

    def missing(self, entries: Iterable[GradebookEntry]) -> list[str]:
        if not self.roster.people:
            return []
        present = {self.roster.match(entry.upload) for entry in entries}
        return [person.label for person in self.roster.people if person not in present]

    def unmatched(self, entries: Iterable[GradebookEntry]) -> list[str]:
        if not self.roster.people:
            return []
        return [entry.student for entry in entries if not self.roster.match(entry.upload)]

    def unused_extensions(self, uploads: Mapping[str, Upload]) -> list[str]:
        """List extensions that name nobody known. One that could be two people's is an error."""
        holders: dict[Extension, dict[object, str]] = defaultdict(dict)
        for student, upload in uploads.items() if self.config.extensions else ():
            person = self.roster.match(upload)
            extensions = self._extensions_of(student, upload, person)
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
            for extension in self.config.extensions
            if extension not in holders and not self.roster.find(extension.who)
        ]

    def _extensions_of(
        self, student: str, upload: Upload, person: Person | None
    ) -> list[Extension]:
        if not self.config.extensions:
            return []
        ids = [
            student,
            upload.lms_id,
            *upload.ids,
            *((person.lms_id, *person.ids) if person else ()),
        ]
        names = [upload.name, person.name if person else ""]
        found = [extension for id in ids for extension in self._extensions.with_id(id)]
        found += [extension for name in names for extension in self._extensions.with_name(name)]
        return list(dict.fromkeys(found))
