"""Rewrites the pages that saving a mark has deleted, without keeping the marker waiting."""

import logging
import threading

from autograder.errors import InputError
from autograder.gradebook import Gradebook
from autograder.report import write_feedback_page, write_missing_pages

# A larger class's report waits for a pause in the marking. Until then it is absent, not wrong.
SMALL_CLASS = 400
PAUSE_SECONDS = 1.0


class PageRefresher:
    def __init__(self, gradebook: Gradebook) -> None:
        self._gradebook = gradebook
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def refresh(self, student: str | None = None) -> None:
        """Write `student`'s page at once, and the rest after a pause if the class is large."""
        if len(self._gradebook.students()) <= SMALL_CLASS:
            self._write()
            return
        if student:
            self._write(student)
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

    def _write(self, student: str | None = None) -> None:
        try:
            if student:
                write_feedback_page(self._gradebook, student)
            else:
                write_missing_pages(self._gradebook)
        except InputError as error:
            # The mark itself is stored, and the next command writes what is missing.
            logging.getLogger(__name__).error("%s", error)
