"""The people of a course, and their roles."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

from msgspec import Struct, json, structs

from autograder.errors import InputError
from autograder.model.people import Directory, Person, id_key
from autograder.serving.database import Database

Role = Literal["instructor", "assistant", "student"]
ROLES: tuple[Role, ...] = ("instructor", "assistant", "student")
LONGEST_ID = 48


class Member(Struct, frozen=True):
    # It names them in every gradebook and in files' names, and never changes.
    id: str
    name: str
    role: Role
    # Logins, student numbers and email addresses.
    ids: tuple[str, ...] = ()
    # What added them, and so may remove them.
    source: Literal["roster", "lti", "command"] = "command"
    # Someone who has left can't sign in. Their work is kept.
    active: bool = True
    # The LMS's id for them in LTI messages.
    lti_id: str = ""

    @property
    def is_staff(self) -> bool:
        return self.role != "student"

    @property
    def as_person(self) -> Person:
        return Person(self.name, ids=tuple(dict.fromkeys((self.id, *self.ids))))


class People:
    def __init__(self, database: Database) -> None:
        self._database = database

    def everyone(self) -> list[Member]:
        """By name, with those who have left."""
        rows = self._database.run("SELECT member FROM people")
        members = (json.decode(row[0], type=Member) for row in rows)
        return sorted(members, key=lambda member: (member.name.casefold(), member.id))

    def students(self) -> list[Member]:
        return [member for member in self.everyone() if member.active and not member.is_staff]

    def get(self, id: str) -> Member | None:
        rows = self._database.run("SELECT member FROM people WHERE id = ?", id)
        return json.decode(rows[0][0], type=Member) if rows else None

    def with_id(self, text: str) -> list[Member]:
        """Those who have exactly this login, number or address."""
        key, members = id_key(text), [member for member in self.everyone() if member.active]
        return [member for member in members if key in map(id_key, member.ids)]

    def find(self, text: str) -> Member | None:
        """The person whom a member of staff means by an id or a name."""
        if (member := self.get(text)) and member.active:
            return member
        directory: Directory[Member] = Directory()
        for member in self.everyone():
            if member.active:
                directory.add(member, (member.id, *member.ids), [member.name])
        found = self.with_id(text) or directory.find(text)
        if len(found) > 1:
            raise InputError(
                f'"{text}" fits {" and ".join(m.id for m in found)}. Give one of those.'
            )
        return next(iter(found), None)

    def save(self, member: Member) -> Member:
        """Store a change to a member. Someone who leaves loses their tokens for good."""
        with self._database.transaction():
            self._database.run("REPLACE INTO people VALUES (?, ?)", member.id, json.encode(member))
            if not member.active:
                self._database.run("DELETE FROM tokens WHERE person = ?", member.id)
        return member

    @contextmanager
    def adding(self) -> Iterator[Callable[[Member], Member]]:
        """Open a transaction, and yield a function that stores a new member.

        Their id is changed if it is taken or can't name a file.
        """

        def add(member: Member) -> Member:
            wanted = re.sub(r"[^\w.@+-]+", "-", member.id)[:LONGEST_ID].strip(".-") or "person"
            ids = itertools.chain([wanted], (f"{wanted}-{n}" for n in itertools.count(2)))
            free = next(id for id in ids if id_key(id) not in taken)
            taken.add(id_key(free))
            return self.save(structs.replace(member, id=free))

        with self._database.transaction():
            taken = {id_key(id) for (id,) in self._database.run("SELECT id FROM people")}
            yield add

    def keep_only(self, source: str, present: Iterable[Member]) -> list[Member]:
        """Remove those whom `source` added and no longer lists, and return them."""
        ids = {member.id for member in present}
        gone = [m for m in self.everyone() if m.active and m.source == source and m.id not in ids]
        return [self.save(structs.replace(member, active=False)) for member in gone]
