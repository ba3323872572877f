"""The secrets with which people sign in. Only their hashes are stored."""

import hashlib
import secrets
import time
from typing import Literal

from msgspec import json

from autograder.serving.database import Database
from autograder.serving.people import Member

# A personal token is a link's. A notebook's token only hands in, and reads those attempts.
Kind = Literal["personal", "session", "notebook"]
SESSION_SECONDS = 14 * 24 * 3600
# A person's oldest token of a kind ends when they get one more than this.
MOST: dict[Kind, int] = {"personal": 100, "session": 20, "notebook": 1}


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def issue(self, member: Member, kind: Kind) -> str:
        token = secrets.token_hex(24)
        expires = time.time() + SESSION_SECONDS if kind == "session" else None
        with self._database.transaction():
            run = self._database.run
            run("INSERT INTO tokens VALUES (?, ?, ?, ?)", _hash(token), member.id, kind, expires)
            own = "SELECT rowid FROM tokens WHERE person = ? AND kind = ? ORDER BY rowid DESC"
            sql = f"DELETE FROM tokens WHERE rowid IN ({own} LIMIT -1 OFFSET ?)"
            run(sql, member.id, kind, MOST[kind])
        return token

    def holder(self, token: str, *kinds: Kind) -> Member | None:
        """Whose token it is, if it is of one of these kinds and still good."""
        sql = "SELECT kind, expires, member FROM tokens JOIN people ON id = person WHERE hash = ?"
        for kind, expires, stored in self._database.run(sql, _hash(token)):
            member = json.decode(stored, type=Member)
            if kind in kinds and member.active and (expires is None or expires > time.time()):
                return member
        return None

    def end(self, token: str) -> None:
        self._database.write("DELETE FROM tokens WHERE hash = ?", _hash(token))

    def revoke(self, member: Member) -> None:
        """End all of a person's links, sessions and notebook tokens."""
        self._database.write("DELETE FROM tokens WHERE person = ?", member.id)


def _hash(token: str) -> str:
    # Tokens are random and long, so a slow hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
