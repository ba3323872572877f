"""The settings of a whole course, from `course.toml`."""

import tomllib
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from autograder.errors import InputError

SETTINGS_FILE = "course.toml"

Count = Annotated[int, Meta(ge=0, le=10_000)]
Limit = Annotated[int, Meta(gt=0)]


class Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Grades(Table, frozen=True):
    counts: str = "last"
    slip_days: Count = 0
    drop_lowest: Count = 0

    def __post_init__(self) -> None:
        if self.counts not in ("last", "best"):
            raise ValueError(f'`counts` is "last" or "best", not "{self.counts}"')


class UploadLimits(Table, frozen=True):
    """What one student may hand in. The last two hold for each assignment."""

    attempt_mb: Annotated[int, Meta(gt=0, le=250)] = 20
    attempts_per_hour: Limit = 60
    stored_mb: Limit = 500


class Practice(Table, frozen=True):
    """What one assignment shows of its hidden tests before its grades are published."""

    hints: Count = 0
    leaderboard: bool = False


class Lti(Table, frozen=True):
    """The LMS that launches this course, in the terms of LTI 1.3."""

    issuer: str
    client_id: str
    deployment_id: str
    auth_login_url: str
    auth_token_url: str
    key_set_url: str
    # The LMS's id for the course. One deployment may serve many, whose staff are not ours.
    context_id: str = ""


class CourseSettings(Table, frozen=True):
    title: str = ""
    # The address that people use, where a proxy stands in front of the server.
    url: str = ""
    grades: Grades = Grades()
    limits: UploadLimits = UploadLimits()
    practice: dict[str, Practice] = {}
    lti: Lti | None = None

    def __post_init__(self) -> None:
        if self.url and not self.url.startswith(("http://", "https://")):
            raise ValueError("`url` must start with https://")

    def practice_of(self, assignment: str) -> Practice:
        return self.practice.get(assignment, Practice())


def read_course_settings(root: Path) -> CourseSettings:
    path = root / SETTINGS_FILE
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        settings = msgspec.convert(tables, CourseSettings, strict=False)
    except FileNotFoundError:
        return CourseSettings()
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as that.") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {error}. docs/serving.md lists its settings.") from error
    for name in settings.practice:
        if not (root / "solutions" / name).is_dir():
            raise InputError(f"{path} has [practice.{name}], but there is no solutions/{name}.")
    return settings
