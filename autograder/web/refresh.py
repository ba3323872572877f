"""Rewrites the files that saving a mark has deleted, without keeping the marker waiting."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from autograder.errors import InputError
from autograder.gradebook import Gradebook
from autograder.report import write_feedback_page, write_missing_pages

# A larger class's report waits for a pause in the marking. Until then it is absent, not wrong.
SMALL_CLASS = 100
PAUSE_SECONDS = 1.0


class PageRefresher:
    """Keeps one gradebook's files up to date while it is marked. Close it to finish them."""

    def __init__(self, gradebook: Gradebook) -> None:
        self._gradebook = gradebook
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def refresh(self, student: str | None = None) -> None:
        """Write the files after a change of `student`'s marks, or with None of anybody's."""
        if len(self._gradebook.students()) <= SMALL_CLASS:
            self._write()
            return
        with self._logging_errors(), self._gradebook.locked():
            if student:
                self._gradebook.write_changed_files([student])
                write_feedback_page(self._gradebook, student)
            else:
                self._gradebook.write_missing_files()
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(PAUSE_SECONDS, self._write)
            self._timer.start()

    def close(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
                self._timer.join()
        self._write()

    def _write(self) -> None:
        with self._logging_errors():
            self._gradebook.write_missing_files()
            write_missing_pages(self._gradebook)

    @contextmanager
    def _logging_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            # The mark itself is stored, and the next command writes what is missing.
            logging.getLogger(__name__).error("%s", error)
