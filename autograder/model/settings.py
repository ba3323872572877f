"""Our own settings for an assignment: limits and the late policy, kept in a TOML file."""

import math
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

import msgspec

from autograder.dates import parse_time
from autograder.errors import InputError

Seconds = Annotated[float, msgspec.Meta(gt=0)]
Count = Annotated[int, msgspec.Meta(gt=0)]
Percent = Annotated[float, msgspec.Meta(ge=0, le=100)]


class Limits(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What one submission may use. Time spent waiting for a busy processor is not counted."""

    cell_seconds: Seconds = 180
    test_seconds: Seconds = 60
    submission_seconds: Seconds = 1200
    memory_mb: Count = 4096
    output_mb: Count = 10
    disk_mb: Count = 1024
    processes: Count = 64
    network: bool = False


class LatePolicy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The due date, and the penalty for missing it.

    Every day begun after `due` costs `penalty_per_day` percent of the score earned.
    """

    due: datetime
    # An IANA name. Times without an offset, here and in an LMS's files, are read in it.
    timezone: str = ""
    grace_minutes: Annotated[float, msgspec.Meta(ge=0, le=1e6)] = 0
    penalty_per_day: Percent = 0
    max_penalty: Percent = 100

    def __post_init__(self) -> None:
        if not self.timezone and self.due.tzinfo is None:
            raise ValueError('`due` needs its time zone: add a line like timezone = "Europe/Paris"')
        try:
            self.zone  # noqa: B018
        except (KeyError, ValueError, OSError):
            raise ValueError(
                f'"{self.timezone}" is not a time zone: use a name like "America/New_York"'
            ) from None

    @property
    def zone(self) -> tzinfo | None:
        return ZoneInfo(self.timezone) if self.timezone else self.due.tzinfo


class Container(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What the assignment's container is given on Gradescope."""

    minutes: Annotated[float, msgspec.Meta(gt=0, le=40)] = 10
    memory_mb: Count = 768


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    limits: Limits = Limits()
    late: LatePolicy | None = None
    gradescope: Container = Container()


def read_settings(path: Path | str) -> Settings:
    """The settings in a TOML file; the defaults if there is no such file."""
    import tomllib

    try:
        table = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        late = table.get("late")
        if isinstance(late, dict) and "due" in late:
            late["due"] = parse_time(str(late["due"]))
        settings = msgspec.convert(table, Settings, strict=False)
    except FileNotFoundError:
        return Settings()
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as that.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Text and dates go in quotes, like due = "
            '"2027-01-15 23:59", and numbers have no unit.'
        ) from error
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {_in_toml_terms(error)}. {_known_keys()}") from error
    if math.inf in msgspec.structs.astuple(settings.limits):
        raise InputError(f"{path}: a limit can't be infinite. Give a large number.")
    return settings


def _in_toml_terms(error: Exception) -> str:
    problem, _, place = str(error).partition(" - at `$.")
    words = {"`float`": "a number", "`int`": "a whole number", "`str`": "text"}
    words |= {"`bool`": "true or false", "Object contains unknown field": "There is no setting"}
    for theirs, ours in words.items():
        problem = problem.replace(theirs, ours)
    return f"{problem} (at `{place})" if place else problem


def _known_keys() -> str:
    tables = {"limits": Limits, "late": LatePolicy, "gradescope": Container}
    keys = {name: ", ".join(table.__struct_fields__) for name, table in tables.items()}
    return " ".join(f"[{name}] takes {known}." for name, known in keys.items())
