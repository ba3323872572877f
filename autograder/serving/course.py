"""A served course: its folder, its database, and the gradebook of each released assignment."""

import logging
import threading
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from msgspec import structs

from autograder.errors import InputError
from autograder.gradebook import DATABASE, ClassList, Gradebook
from autograder.gradebook.atomic_files import as_input_errors
from autograder.model.people import Upload
from autograder.serving.attempts import Attempt, Attempts
from autograder.serving.database import Database
from autograder.serving.people import People
from autograder.serving.public_results import public_tests_digest
from autograder.serving.settings import Practice, read_course_settings
from autograder.serving.tokens import Tokens

STATE = "served"
COURSE_DATABASE = "course.sqlite"
DEFAULT_PORT = 8000


class Course:
    """The course in the folder `root`. Threads may share one, and it sees other processes' work."""

    def __init__(self, root: Path | str = ".") -> None:
        self.root = Path(root).resolve()
        self.folder = self.root / STATE
        if not (self.root / "solutions").is_dir():
            raise InputError(
                f"{self.root} is not a course's folder: it has no solutions/. Change to one, or "
                "start one with `autograder new NAME`."
            )
        self.settings = read_course_settings(self.root)
        self.database = Database(self._prepared_folder() / COURSE_DATABASE)
        self.people = People(self.database)
        self.tokens = Tokens(self.database)
        self.attempts = Attempts(self.database)
        # Held while working out which attempt counts, or where slip days go.
        self.policy_lock = threading.RLock()
        self._opening = threading.Lock()
        self._books: dict[str, Gradebook] = {}
        self._class_lists: dict[str, ClassList] = {}
        self._settings_problem = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for book in self._books.values():
            book.close()
        self.database.close()

    @property
    def title(self) -> str:
        return self.settings.title or self.root.name

    @property
    def url(self) -> str:
        """The address that people use, with no slash at its end."""
        known = self.settings.url or self.database.fact("url")
        return known.rstrip("/") or f"http://127.0.0.1:{DEFAULT_PORT}"

    def link(self, token: str) -> str:
        # A browser sends no fragment, so the token stays out of a proxy's log.
        return f"{self.url}/signin#{token}"

    def reread_settings(self) -> None:
        """Take up an edit of `course.toml`. A faulty one is logged once, and changes nothing."""
        try:
            self.settings, self._settings_problem = read_course_settings(self.root), ""
        except InputError as error:
            if str(error) != self._settings_problem:
                logging.getLogger(__name__).error("%s The earlier settings stand.", error)
            self._settings_problem = str(error)

    def practice(self, name: str) -> Practice:
        return self.settings.practice_of(name)

    def sources(self) -> list[str]:
        """The names of the course's assignments, released or not."""
        notebooks = self.root.glob("solutions/[!.]*/*.ipynb")
        return sorted(path.stem for path in notebooks if path.stem == path.parent.name)

    def released(self) -> dict[str, bool]:
        """Whether each released assignment's grades are published, in order of release."""
        rows = self.database.run("SELECT name, published FROM releases ORDER BY rowid")
        return {name: bool(published) for name, published in rows}

    def handout(self, name: str) -> bytes:
        sql = "SELECT handout FROM release_files WHERE name = ?"
        return bytes(self.database.run(sql, name)[0][0])

    def book(self, name: str) -> Gradebook:
        with self._opening:
            if name not in self._books:
                self._books[name] = Gradebook(self.folder / name, keep_standings=True)
            return self._books[name]

    def class_list(self, name: str, *, wait: bool = False) -> ClassList:
        """The assignment's config and extra time: as last read, if its gradebook is busy."""
        book = self.book(name)
        if book.store.lock.acquire(blocking=wait or name not in self._class_lists):
            try:
                self._class_lists[name] = book.class_list()
            finally:
                book.store.lock.release()
        return self._class_lists[name]

    def due(self, name: str, student: str) -> datetime | None:
        """The student's own due date, before any slip days. For "", the usual one."""
        return self.class_list(name).lateness(student, Upload("", student), slip_days=0).due

    def is_published_for(self, name: str, student: str) -> bool:
        """Whether the student can read their feedback, and can no longer hand in."""
        if not self.released().get(name):
            return False
        now, usual = Upload("", student, time=datetime.now(UTC)), self.due(name, "")
        own = self.class_list(name).lateness(student, now, slip_days=0)
        # Someone whose extension is still running must not see the hidden tests' feedback.
        return not (own.due and usual and own.due > usual and own.days == 0)

    def ran_earlier_tests(self, attempt: Attempt) -> bool:
        """Whether the public tests have changed since they gave the attempt's public results."""
        assignment = self.class_list(attempt.assignment).config.assignment
        return attempt.public.tests not in ("", public_tests_digest(assignment))

    def file_of(self, attempt: Attempt) -> bytes:
        if (content := self.attempts.in_inbox(attempt)) is not None:
            return content
        # It may have been moved to the gradebook since `attempt` was read.
        version = (self.attempts.get(attempt.id) or attempt).version
        return self.book(attempt.assignment).files(attempt.student, version)[attempt.file_name]

    def share_roster(self, name: str) -> None:
        """Give the assignment's gradebook the course's students, for their names and ids."""
        book, roster = self.book(name), tuple(s.as_person for s in self.people.students())
        if roster != book.config.roster:
            with book.locked():
                book.set_config(structs.replace(book.config, roster=roster))

    def _prepared_folder(self) -> Path:
        with as_input_errors(self.folder):
            if not self.folder.exists():
                self.folder.mkdir(mode=0o700, exist_ok=True)
                (self.folder / ".gitignore").write_text("*\n")
            path = self.folder / COURSE_DATABASE
            if any(self.folder.glob(f"*/{DATABASE}")) and not (
                path.exists() and path.stat().st_size
            ):
                raise InputError(f"{path} is missing or empty. Restore it from a backup.")
        return self.folder
