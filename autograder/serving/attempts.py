"""Everything that students hand in.

An attempt is first saved in the course's database, so that its receipt never waits for a marker or
a report. The grader then moves its file into the assignment's gradebook, as a version.
"""

import math
import re
import secrets
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import Struct, json

from autograder.errors import InputError
from autograder.model.people import Upload
from autograder.serving.database import Database
from autograder.serving.public_results import PublicResult
from autograder.serving.settings import UploadLimits

MB = 2**20
HOUR = 3600
LONGEST_FILE_NAME = 100


class TooLargeError(InputError):
    pass


class TooOftenError(InputError):
    def __init__(self, message: str, seconds: int) -> None:
        super().__init__(message)
        self.seconds = seconds


class Attempt(Struct, frozen=True):
    id: str
    assignment: str
    student: str
    # Among the student's attempts at this assignment, from 1.
    number: int
    arrived: datetime
    file_name: str
    size: int
    version: int | None = None
    # Whether the hidden tests have run too, and the gradebook has the result.
    done: bool = False
    public: PublicResult = PublicResult()

    @property
    def upload(self) -> Upload:
        path = f"attempts/{self.id}/{self.file_name}"
        return Upload(
            path, self.student, time=self.arrived, order=self.number, attempts=self.number
        )


class Waiting(NamedTuple):
    """An attempt that is not done."""

    id: str
    assignment: str
    student: str
    has_public_result: bool


class Attempts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self,
        assignment: str,
        student: str,
        file_name: str,
        content: bytes,
        arrived: datetime,
        limits: UploadLimits,
    ) -> Attempt:
        """Store an attempt, or refuse it. It is on the disk when this returns."""
        if len(content) > limits.attempt_mb * MB:
            raise too_large(limits)
        id, name, run = secrets.token_hex(8), _plain_name(file_name), self._database.run
        with self._database.transaction():
            sql = "SELECT arrived, size FROM attempts WHERE student = ? AND assignment = ?"
            earlier = run(sql, student, assignment)
            _check_limits(earlier, arrived.timestamp(), len(content), limits)
            number = len(earlier) + 1
            row = id, assignment, student, number, arrived.timestamp(), name, len(content)
            run("INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, NULL, 0, NULL)", *row)
            run("INSERT INTO inbox VALUES (?, ?)", id, content)
        return Attempt(id, assignment, student, number, arrived, name, len(content))

    def get(self, id: str) -> Attempt | None:
        return next(iter(self._where("id = ?", id)), None)

    def of(self, assignment: str, student: str) -> list[Attempt]:
        """The student's attempts, oldest first."""
        return self._where("student = ? AND assignment = ?", student, assignment)

    def counts(self, assignment: str) -> dict[str, int]:
        sql = "SELECT student, count(*) FROM attempts WHERE assignment = ? GROUP BY student"
        return dict(self._database.run(sql, assignment))

    def last_not_graded(self, assignment: str) -> set[str]:
        """The students whose latest attempt could not be graded."""
        last = "SELECT max(rowid) FROM attempts WHERE assignment = ? GROUP BY student"
        status = "json_extract(CAST(public AS TEXT), '$.status')"
        sql = f"SELECT student FROM attempts WHERE rowid IN ({last}) AND {status} = 'not_graded'"
        return {student for (student,) in self._database.run(sql, assignment)}

    def waiting(self) -> list[Waiting]:
        """Oldest first."""
        columns = "rowid, id, assignment, student, public NOT NULL"
        rows = self._database.run(f"SELECT {columns} FROM attempts WHERE NOT done")
        return [Waiting(*row[1:]) for row in sorted(rows)]

    def in_inbox(self, attempt: Attempt) -> bytes | None:
        rows = self._database.run("SELECT content FROM inbox WHERE attempt = ?", attempt.id)
        return rows[0][0] if rows else None

    def set_public(self, attempt: Attempt, public: PublicResult) -> None:
        sql = "UPDATE attempts SET public = ? WHERE id = ?"
        self._database.write(sql, json.encode(public), attempt.id)

    def set_done(self, attempt: Attempt, version: int) -> None:
        with self._database.transaction():
            sql = "UPDATE attempts SET version = ?, done = 1 WHERE id = ?"
            self._database.run(sql, version, attempt.id)
            self._database.run("DELETE FROM inbox WHERE attempt = ?", attempt.id)

    def grade_again(self, assignment: str) -> None:
        self._database.write("UPDATE attempts SET done = 0 WHERE assignment = ?", assignment)

    def start_afresh(self, public: PublicResult) -> None:
        """Make the attempts that had this result wait again."""
        sql = "UPDATE attempts SET done = 0, public = NULL WHERE public = ?"
        self._database.write(sql, json.encode(public))

    def _where(self, condition: str, *values: str) -> list[Attempt]:
        rows = self._database.run(
            f"SELECT * FROM attempts WHERE {condition} ORDER BY rowid", *values
        )
        return [
            Attempt(id, assignment, student, number, when, name, size, version, bool(done), result)
            for id, assignment, student, number, arrived, name, size, version, done, public in rows
            for when in [datetime.fromtimestamp(arrived, UTC)]
            for result in [json.decode(public or b"{}", type=PublicResult)]
        ]


def too_large(limits: UploadLimits) -> TooLargeError:
    return TooLargeError(
        f"The file is over the limit of {limits.attempt_mb} MB, so it was not handed in. Clear the "
        "notebook's outputs, or leave data files out of the zip."
    )


def _check_limits(
    earlier: list[tuple[float, int]], now: float, size: int, limits: UploadLimits
) -> None:
    recent = sorted(time for time, _ in earlier if time > now - HOUR)
    if len(recent) >= limits.attempts_per_hour:
        seconds = math.ceil(recent[-limits.attempts_per_hour] + HOUR - now)
        raise TooOftenError(
            f"You have reached the limit of {limits.attempts_per_hour} attempts an hour, so this "
            f"one was not handed in. Try again in {math.ceil(seconds / 60)} min.",
            seconds,
        )
    if size + sum(stored for _, stored in earlier) > limits.stored_mb * MB:
        raise TooLargeError(
            f"Your attempts would take more than the limit of {limits.stored_mb} MB in all, so "
            "this one was not handed in. Hand in a smaller file, or ask your instructor."
        )


def _plain_name(given: str) -> str:
    name = re.sub(r"[^\w .()+-]", "_", re.split(r"[/\\]", given)[-1])
    return name[-LONGEST_FILE_NAME:].lstrip(". ") or "notebook.ipynb"
