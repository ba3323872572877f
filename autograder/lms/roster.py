"""A class's roster, and which of its people a submission belongs to."""

from collections.abc import Iterable
from pathlib import Path

from autograder.lms.registry import read_class_table, system_named
from autograder.model.people import Directory, Person, Upload, id_key


def read_roster(path: Path) -> tuple[Person, ...]:
    sheet = read_class_table(path)
    people = (person for _, person in sheet.people)
    return tuple(dict.fromkeys(filter(system_named(sheet.lms).is_student, people)))


class Roster:
    """Finds the row that a submission belongs to, and never guesses between two."""

    def __init__(self, people: Iterable[Person]) -> None:
        self.people = tuple(people)
        self._kinds = {person.lms for person in self.people}
        self._by_lms_id = {(person.lms, id_key(person.lms_id)): person for person in self.people}
        self._directory: Directory[Person] = Directory()
        for person in dict.fromkeys(self.people):
            self._directory.add(person, (person.lms_id, *person.ids), [person.name])

    def with_id(self, text: str) -> list[Person]:
        return self._directory.with_id(text)

    def find(self, text: str) -> list[Person]:
        return self._directory.find(text)

    def match(self, upload: Upload) -> Person | None:
        """The person whose upload this is; None unless exactly one fits."""
        found = self._candidates(upload) if self.people else []
        return found[0] if len(found) == 1 else None

    def has_ids_of(self, upload: Upload) -> bool:
        """Whether these rows come from the upload's own system, with the ids of its downloads."""
        is_same_system = upload.lms is not None and upload.lms in self._kinds
        return is_same_system and system_named(upload.lms).table_has_download_ids

    def _candidates(self, upload: Upload) -> list[Person]:
        lms = system_named(upload.lms)
        if self.has_ids_of(upload):
            # The LMS's own id settles it: a namesake with another id is somebody else.
            person = self._by_lms_id.get((upload.lms, id_key(upload.lms_id)))
            return [person] if person and lms.is_own_upload(upload, person) else []
        return lms.owners(upload, self._directory)
