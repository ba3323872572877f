"""Who handed work in and when, as downloads, rosters and extensions files tell it."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime
from typing import Generic, TypeVar

from msgspec import Struct

T = TypeVar("T")


class Upload(Struct, frozen=True):
    """Where one submission came from."""

    # Its path; within a zip, the zip's path and then its own.
    path: str
    # What the files call the student.
    name: str
    # The name of the LMS that it was downloaded from, and that system's id for the student.
    lms: str | None = None
    lms_id: str = ""
    # Without an offset, it is in the course's time zone.
    time: datetime | None = None
    # The LMS says that it is late, though perhaps not when it came.
    marked_late: bool = False
    # Greater for a later attempt by the same student.
    order: int = 0
    attempts: int = 1
    # What the LMS expects a feedback file's name to start with.
    feedback_prefix: str = ""
    warnings: tuple[str, ...] = ()
    # Why its files could not be read; "" when they could.
    problem: str = ""
    # Logins, student numbers and email addresses that any roster may have.
    ids: tuple[str, ...] = ()
    # The name under which the LMS will show a feedback file, if it does not keep ours.
    feedback_shown_as: str = ""


class Person(Struct, frozen=True):
    """A row of a roster or gradebook."""

    name: str
    # The kind of gradebook and its own id for them, as in `Upload`.
    lms: str | None = None
    lms_id: str = ""
    # Logins, student numbers and email addresses.
    ids: tuple[str, ...] = ()
    # When they handed in, for an LMS that says so in its table and not in its download.
    submitted: datetime | None = None
    # A due date of their own that the LMS has granted.
    due: datetime | None = None
    # What the LMS's table says about their work that the instructor should know.
    warnings: tuple[str, ...] = ()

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
    """An id in the form in which ids are compared."""
    key = unicodedata.normalize("NFKC", text).strip().casefold()
    # A spreadsheet may have taken a student number for a decimal.
    return key[:-2] if key.endswith(".0") and key[:-2].isdigit() else key


def words_of(text: str) -> list[str]:
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return re.findall(r"[^\W_]+", plain.casefold())


def name_keys(name: str) -> set[str]:
    """Keys that match "Doe, Jane" to "jane_doe" and "doejane", with or without accents."""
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
