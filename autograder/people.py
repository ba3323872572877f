"""Who handed work in and when, as downloads, rosters and extensions files tell it."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime
from typing import Generic, Literal, TypeVar

from msgspec import Struct

Lms = Literal["canvas", "moodle", "blackboard"]
T = TypeVar("T")


class Arrival(Struct, frozen=True):
    """Where one submission came from."""

    # Its path; within a zip, the zip's path and then its own.
    path: str
    # What the files call the student.
    name: str
    lms: Lms | None = None
    # Canvas's user id, Moodle's participant id or Blackboard's user name.
    lms_id: str = ""
    # Without an offset, it is in the course's time zone.
    time: datetime | None = None
    # Canvas says that work is late, but not when it came.
    marked_late: bool = False
    # Greater for a later attempt by the same student.
    order: int = 0
    attempts: int = 1
    # What the LMS expects a feedback file's name to start with.
    feedback_prefix: str = ""
    warnings: tuple[str, ...] = ()
    # Why its files could not be read; "" when they could.
    problem: str = ""


class Person(Struct, frozen=True):
    """A row of a roster or gradebook."""

    name: str
    # The kind of gradebook and its own id for them, as in `Arrival`.
    lms: Lms | None = None
    lms_id: str = ""
    # Logins, student numbers and email addresses.
    ids: tuple[str, ...] = ()
    # Moodle's worksheet says when they submitted; its download does not.
    submitted: datetime | None = None

    @property
    def label(self) -> str:
        first_id = next(filter(None, (self.lms_id, *self.ids)), "")
        return f"{self.name} ({first_id})" if self.name and first_id else self.name or first_id


class Extension(Struct, frozen=True):
    """A row of an extensions file."""

    who: str
    due: datetime | None = None
    days: float = 0
    # When the work arrived, for downloads that don't say.
    submitted: datetime | None = None


def id_key(text: str) -> str:
    key = unicodedata.normalize("NFKC", text).strip().casefold()
    # A spreadsheet may have taken a student number for a decimal.
    return key[:-2] if key.endswith(".0") and key[:-2].isdigit() else key


def words_of(text: str) -> list[str]:
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return re.findall(r"[^\W_]+", plain.casefold())


def name_keys(name: str) -> set[str]:
    """Equal for "Doe, Jane", "jane_doe" and Canvas's "doejane", with or without accents."""
    words = words_of(name)
    return {"".join(words[turn:] + words[:turn]) for turn in range(len(words))}


class Directory(Generic[T]):
    """Looks things up by id, or failing that by name. It returns every equally good match."""

    def __init__(self) -> None:
        self._by_id: dict[str, list[T]] = {}
        self._by_name: dict[str, list[T]] = {}

    def add(self, item: T, ids: Iterable[str], names: Iterable[str]) -> None:
        keys = {id_key(text) for text in ids}
        for key in (keys | {key.partition("@")[0] for key in keys}) - {""}:
            self._by_id.setdefault(key, []).append(item)
        for key in set().union(*map(name_keys, names)):
            self._by_name.setdefault(key, []).append(item)

    def with_id(self, text: str) -> list[T]:
        return self._by_id.get(id_key(text), [])

    def with_name(self, name: str) -> list[T]:
        found = (item for key in sorted(name_keys(name)) for item in self._by_name.get(key, ()))
        return list(dict.fromkeys(found))

    def find(self, text: str) -> list[T]:
        return self.with_id(text) or self.with_name(text)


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

    def match(self, arrival: Arrival) -> Person | None:
        found = self._candidates(arrival) if self.people else []
        return found[0] if len(found) == 1 else None

    def _candidates(self, arrival: Arrival) -> list[Person]:
        if arrival.lms and arrival.lms in self._kinds:
            # The LMS's own id settles it: a namesake with another id is somebody else.
            person = self._by_lms_id.get((arrival.lms, id_key(arrival.lms_id)))
            return [person] if person and not _is_group(arrival, person) else []
        by_id = self._directory.with_id(arrival.lms_id)
        if arrival.lms == "blackboard" and by_id:
            return by_id
        by_name = self.find(arrival.name)
        if arrival.lms == "canvas":
            # Its user id may be somebody else's student number, so it never overrules a name.
            return [person for person in by_id if person in by_name or not person.name] or by_name
        return by_name


def _is_group(arrival: Arrival, person: Person) -> bool:
    """Moodle names a team's folder with the group's id, which may equal a participant's."""
    if arrival.lms != "moodle" or not person.name:
        return False
    return set(words_of(arrival.name)).isdisjoint(words_of(person.name)) and not (
        name_keys(arrival.name) & name_keys(person.name)
    )
