"""Grades a course's waiting attempts in the background, also those left by an earlier server."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from msgspec import structs

from autograder.errors import AutograderError
from autograder.grading import grade_submission
from autograder.intake import read_submission
from autograder.serving.attempts import Attempt, Waiting
from autograder.serving.course import Course
from autograder.serving.engines import Engines
from autograder.serving.policy import choose_attempt, spend_slip_days
from autograder.serving.public_results import PublicResult, public_result
from autograder.serving.turns import Turns

TICK_SECONDS = 0.5
RETRY_SECONDS = 5
# An attempt that trips a fault of ours this often is recorded as not graded, until the next start.
TRIES = 3
OUR_FAULT = PublicResult("not_graded", "The grader failed on this file. Tell your instructor.")

_log = logging.getLogger(__name__)


class Grader:
    def __init__(self, course: Course, jobs: int | None, scheduler: str | None) -> None:
        self._course = course
        self._engines = Engines(course, jobs, scheduler)
        self._turns = Turns()
        self._lock = threading.Lock()
        self._wake, self._stopping = threading.Event(), threading.Event()
        self._threads: list[threading.Thread] = []
        self._faults: Counter[str] = Counter()
        # By assignment: why its last piece of work failed, and when to try again.
        self.problems: dict[str, str] = {}
        self._paused_until: dict[str, float] = {}
        self._warming: set[str] = set()
        self._rules_applied: object = None

    def start(self) -> None:
        self._course.attempts.start_afresh(OUR_FAULT)
        self._in_thread(self._dispatch)
        self._in_thread(self._tidy)

    def wake(self) -> None:
        """Say that an attempt has arrived."""
        self._wake.set()

    def close(self) -> None:
        """Stop. The attempts under way stay waiting, for the next server."""
        self._stopping.set()
        self._wake.set()
        self._engines.cancel()
        while alive := [thread for thread in self._threads if thread.is_alive()]:
            alive[0].join()

    def _in_thread(self, work: Callable[[], None]) -> None:
        thread = threading.Thread(target=work, daemon=True)
        with self._lock:
            thread.start()
            self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]

    def _is_paused(self, name: str) -> bool:
        return self._paused_until.get(name, 0) > time.monotonic()

    def _dispatch(self) -> None:
        while not self._stopping.is_set():
            self._wake.clear()
            run = None
            with self._noting_problems(""), self._lock:
                # Read under the lock, so that a run which has just finished is not seen as waiting.
                waiting = self._course.attempts.waiting()
                paused = set(filter(self._is_paused, list(self._paused_until)))
                ready = (each for each in waiting if each.assignment not in paused)
                run = self._turns.start_next(ready, self._engines.jobs)
            if run:
                self._in_thread(partial(self._run, run))
            else:
                self._wake.wait(TICK_SECONDS)

    def _run(self, run: Waiting) -> None:
        with self._noting_problems(run.assignment):
            attempt = self._course.attempts.get(run.id)
            assert attempt
            try:
                (self._run_all_tests if run.has_public_result else self._run_public_tests)(attempt)
                self.problems.pop(run.assignment, None)
            except AutograderError:
                raise
            except Exception:
                self._faults[attempt.id] += 1
                if not self._stopping.is_set():
                    _log.exception("Attempt %s of %s could not be graded.", run.id, run.student)
                self._stopping.wait(TICK_SECONDS)
        with self._lock:
            self._turns.finish(run)
        self._wake.set()

    def _run_public_tests(self, attempt: Attempt) -> None:
        if self._faults[attempt.id] >= TRIES:
            self._course.attempts.set_public(attempt, OUR_FAULT)
            return
        files = {attempt.file_name: self._course.file_of(attempt)}
        with self._engines.using(attempt.assignment) as engine:
            submission = read_submission(attempt.student, files, engine.full.assignment)
            result = engine.public.grade(submission)
        self._course.attempts.set_public(attempt, public_result(engine.full.assignment, result))

    def _run_all_tests(self, attempt: Attempt) -> None:
        course, name, student = self._course, attempt.assignment, attempt.student
        book, upload = course.book(name), attempt.upload
        files = {attempt.file_name: course.file_of(attempt)}
        # A server that was killed may have stored the version already.
        stored = (v for v in book.history.versions(student) if v.upload.path == upload.path)
        version = next(stored, None) or book.add_version(student, upload, files, author=student)
        if self._faults[attempt.id] >= TRIES:
            upload = structs.replace(upload, problem=OUR_FAULT.reason)
            course.attempts.set_public(attempt, OUR_FAULT)
        with self._engines.using(name) as engine:
            grade_submission(book, engine.full, student, upload, files, version.id)
        # If the tests changed meanwhile, it stays waiting and runs again.
        if engine.fits(course.class_list(name, wait=True).config):
            choose_attempt(course, name, student)
            course.attempts.set_done(attempt, version.id)

    def _tidy(self) -> None:
        """Take up edits and releases, and while nothing waits, write what changes have removed."""
        course = self._course
        while not self._stopping.is_set():
            with self._noting_problems(""):
                course.reread_settings()
                busy = {each.assignment for each in course.attempts.waiting()}
                for name, published in course.released().items():
                    if name not in busy and not self._is_paused(name):
                        with self._noting_problems(name):
                            self._tidy_assignment(name, published)
                self._apply_changed_rules()
                self.problems.pop("", None)
            self._stopping.wait(2 * TICK_SECONDS)

    def _tidy_assignment(self, name: str, published: bool) -> None:
        book = self._course.book(name)
        self._course.share_roster(name)
        if not book.made.is_current(book.grades_path):
            book.write_missing_files()
        if published:
            self._engines.retire(name)
        elif not self._engines.is_warm(name) and name not in self._warming:
            self._warming.add(name)
            self._in_thread(partial(self._warm, name))

    def _warm(self, name: str) -> None:
        with self._noting_problems(name), self._engines.using(name) as engine:
            engine.start_a_job()
            self.problems.pop(name, None)
        self._warming.discard(name)

    def _apply_changed_rules(self) -> None:
        """Choose attempts and spend slip days afresh, once a rule or a due date has changed."""
        course, counts = self._course, self._course.settings.grades.counts
        if counts != (course.database.fact("counts") or "last"):
            for name in course.released():
                for student in course.book(name).students():
                    choose_attempt(course, name, student)
            course.database.set_fact("counts", counts)
        configs = [course.class_list(name).config for name in course.released()]
        rules = (
            course.settings.grades,
            [(c.assignment.settings.late, c.extensions) for c in configs],
        )
        if rules != self._rules_applied:
            spend_slip_days(course, (student.id for student in course.people.students()))
            self._rules_applied = rules

    @contextmanager
    def _noting_problems(self, name: str) -> Iterator[None]:
        """Keep going after a failure, such as a full disk. Log it once, and show it to staff."""
        try:
            yield
        except Exception as error:
            if not self._stopping.is_set() and self.problems.get(name) != str(error):
                _log.error("%s", error, exc_info=not isinstance(error, AutograderError))
            self.problems[name] = str(error)
            self._paused_until[name] = time.monotonic() + RETRY_SECONDS
