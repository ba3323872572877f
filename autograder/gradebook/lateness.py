"""How late a submission was, and what that costs."""

import math
from datetime import UTC, datetime, timedelta

from autograder.gradebook.records import Lateness
from autograder.model.people import Extension
from autograder.model.settings import LatePolicy

DAY = timedelta(days=1)


def lateness_of(
    submitted: datetime | None,
    may_be_late: bool,
    policy: LatePolicy | None,
    extension: Extension | None = None,
    granted: datetime | None = None,
) -> Lateness:
    """`granted` is a due date that the LMS gave the student. It counts if it is the later."""
    extension = extension or Extension("")
    submitted = extension.submitted or submitted
    if policy is None:
        return Lateness(submitted)
    due = _local(extension.due or policy.due, policy) + extension.days * DAY
    if granted:
        due = max(due, _local(granted, policy))
    if submitted is None:
        return Lateness(None, due, days=None if may_be_late and policy.penalty_per_day else 0)
    submitted = _local(submitted, policy)
    if submitted.astimezone(UTC) <= due.astimezone(UTC) + timedelta(minutes=policy.grace_minutes):
        return Lateness(submitted, due)
    # Both are in one zone, so these are days by the clock: one may last 23 or 25 hours.
    days = max(1, math.ceil((submitted - due) / DAY))
    return Lateness(submitted, due, days, min(days * policy.penalty_per_day, policy.max_penalty))


def _local(time: datetime, policy: LatePolicy) -> datetime:
    return time.astimezone(policy.zone) if time.tzinfo else time.replace(tzinfo=policy.zone)
