"""Keeps the course in step with its LMS: it reads the roster, and sends published grades.

Nothing is queued. Each round sends the scores that differ from those which the LMS has accepted, so
a failure, a restart and a changed mark are all put right in the same way.
"""

import logging
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any

from msgspec import json
from pylti1p3.assignments_grades import AssignmentsGradesService
from pylti1p3.contrib.flask.service_connector import FlaskServiceConnector
from pylti1p3.grade import Grade
from pylti1p3.lineitem import LineItem
from pylti1p3.names_roles import NamesRolesProvisioningService
from pylti1p3.tool_config import ToolConfDict

from autograder.errors import InputError
from autograder.serving.course import Course
from autograder.serving.course_table import final_total, points_possible
from autograder.serving.lti_platform import ImpatientSession, enrol
from autograder.serving.settings import Lti

ROUND_SECONDS = 10.0
LONGEST_PAUSE_SECONDS = 300
ROSTER_SECONDS = 600
ROSTER_CLAIM = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
GRADES_CLAIM = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"


class LtiServices:
    def __init__(
        self, course: Course, lti: Lti, config: ToolConfDict, problems: dict[str, str]
    ) -> None:
        """The latest failure is kept in `problems`, for the staff's pages."""
        self._course, self._problems = course, problems
        registration = config.find_registration_by_issuer(lti.issuer)
        self._connector = FlaskServiceConnector(registration, ImpatientSession())
        self._stopping, self._wake = threading.Event(), threading.Event()
        self._roster_due = 0.0
        self._thread = threading.Thread(target=self._keep_in_step, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stopping.set()
        self._wake.set()
        self._thread.join()

    def note_launch(self, claims: dict[str, Any]) -> None:
        """Remember the addresses of the services, which only a launch gives."""
        for claim in (ROSTER_CLAIM, GRADES_CLAIM):
            # Grades go to columns of our own, not to that of the link which was clicked.
            service = {k: v for k, v in (claims.get(claim) or {}).items() if k != "lineitem"}
            if service and service != self._service(claim):
                self._course.database.set_fact(claim, json.encode(service).decode())
                self._wake.set()

    def _service(self, claim: str) -> Any:
        return json.decode(self._course.database.fact(claim) or "null")

    def _keep_in_step(self) -> None:
        pause = ROUND_SECONDS
        while not self._stopping.is_set():
            self._wake.clear()
            failures: list[str] = []
            self._try(self._read_roster, "The roster", failures)
            self._try(partial(self._send_grades, failures), "The grades", failures)
            if failures and failures[0] != self._problems.get("LTI"):
                logging.getLogger(__name__).error("LTI: %s", failures[0])
            if failures:
                self._problems["LTI"], pause = failures[0], min(2 * pause, LONGEST_PAUSE_SECONDS)
                # The LMS may have ended our access token early.
                FlaskServiceConnector.access_tokens.clear()
            else:
                self._problems.pop("LTI", None)
                pause = ROUND_SECONDS
            self._wake.wait(pause)

    def _try(self, step: Callable[[], None], what: str, failures: list[str]) -> None:
        try:
            if not self._stopping.is_set():
                step()
        except Exception as error:  # An LMS can answer with anything.
            failures.append(f"{what}: {str(error)[:300]}")

    def _read_roster(self) -> None:
        if time.monotonic() < self._roster_due or not (service := self._service(ROSTER_CLAIM)):
            return
        listed = NamesRolesProvisioningService(self._connector, service).get_members()
        # An empty answer is far likelier to be a fault than a course that everybody has left.
        if members := enrol(self._course, listed):
            self._course.people.keep_only("lti", members)
        self._roster_due = time.monotonic() + ROSTER_SECONDS

    def _send_grades(self, failures: list[str]) -> None:
        for name, published in self._course.released().items():
            if published:
                self._try(partial(self._send_assignment, name, failures), name, failures)

    def _send_assignment(self, name: str, failures: list[str]) -> None:
        course, possible = self._course, points_possible(self._course, name)
        sql = "SELECT student, score, possible FROM sent_scores WHERE assignment = ?"
        sent = set(course.database.run(sql, name))
        lti_ids = {student.id: student.lti_id for student in course.people.students()}
        unsent = [
            (standing.student, total)
            for standing in course.book(name).standings()
            if (total := final_total(standing)) is not None
            if lti_ids.get(standing.student) and (standing.student, total, possible) not in sent
            if course.is_published_for(name, standing.student)
        ]
        if not (unsent and possible):
            return
        if not (service := self._service(GRADES_CLAIM)):
            raise InputError(
                "the LMS takes no grades from this tool. Allow that, and launch again."
            )
        grades = AssignmentsGradesService(self._connector, service)
        wanted = (
            LineItem().set_tag(f"autograder-{name}").set_label(name).set_score_maximum(possible)
        )
        column = grades.find_or_create_lineitem(wanted)

        def send(student: str, total: float) -> None:
            grade = Grade().set_score_given(total).set_score_maximum(possible)
            grade.set_user_id(lti_ids[student]).set_timestamp(datetime.now(UTC).isoformat())
            grade.set_activity_progress("Completed").set_grading_progress("FullyGraded")
            grades.put_grade(grade, column)
            row = name, student, total, possible
            course.database.write("REPLACE INTO sent_scores VALUES (?, ?, ?, ?)", *row)

        for student, total in unsent:
            self._try(partial(send, student, total), f"{student}'s grade for {name}", failures)
