"""Our own settings for an assignment: limits and the late policy, kept in a TOML file."""

import math
from collections.abc import Mapping
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import msgspec

from autograder.dates import parse_time
from autograder.errors import InputError

Seconds = Annotated[float, msgspec.Meta(gt=0)]
Count = Annotated[int, msgspec.Meta(gt=0)]
Percent = Annotated[float, msgspec.Meta(ge=0, le=100)]
# A date is text in ISO 8601.
Value = bool | int | float | str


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
    gpu: bool = False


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


class Marking(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How tests are turned into marks."""

    # Try a failed question again with the solution's answers to the failed ones before it.
    follow_through: bool = True


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    limits: Limits = Limits()
    late: LatePolicy | None = None
    gradescope: Container = Container()
    marking: Marking = Marking()


class GivenSetting(msgspec.Struct, frozen=True):
    """One value that was given to `grade`, which the folder remembers."""

    # Its table and key, like "limits.network".
    name: str
    value: Value
    # The file or the option that gave it.
    source: str


_TABLES: dict[str, type[msgspec.Struct]] = {
    "limits": Limits,
    "late": LatePolicy,
    "gradescope": Container,
    "marking": Marking,
}


def read_settings(path: Path | str) -> Settings:
    """The settings in a TOML file; the defaults if there is no such file."""
    return settings_from(read_values(path), path)


def read_values(path: Path | str) -> dict[str, Any]:
    """The values that a TOML file states, by names like "limits.network"."""
    import tomllib

    try:
        return stated_values(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")), path)
    except FileNotFoundError:
        return {}
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as that.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Text and dates go in quotes, like due = "
            '"2027-01-15 23:59", and numbers have no unit.'
        ) from error
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from error


def stated_values(tables: Mapping[str, Any], source: Path | str) -> dict[str, Any]:
    """The values in `tables`, which are laid out as in the file, by table and key."""
    values: dict[str, Any] = {}
    for table, keys in tables.items():
        if table not in _TABLES or not isinstance(keys, Mapping | None):
            raise InputError(f"{source}: `{table}` is not a table of settings. {_known_keys()}")
        values |= {f"{table}.{key}": value for key, value in (keys or {}).items()}
    return values


def values_of(settings: Settings) -> dict[str, Value]:
    """Every value of `settings`, by table and key."""
    return stated_values(msgspec.to_builtins(settings), "")


def default_values() -> dict[str, Value]:
    return {
        f"{name}.{field.name}": field.default
        for name, table in _TABLES.items()
        for field in msgspec.structs.fields(table)
        if not field.required
    }


def settings_from(values: Mapping[str, Any], source: Path | str) -> Settings:
    """The settings with these values, and defaults for the rest. Errors name `source`."""
    tables: dict[str, dict[str, Any]] = {}
    try:
        for name, value in values.items():
            table, _, key = name.partition(".")
            tables.setdefault(table, {})[key] = (
                parse_time(str(value)) if name == "late.due" else value
            )
        settings = msgspec.convert(tables, Settings, strict=False)
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{source}: {_in_toml_terms(error)}. {_known_keys()}") from error
    if math.inf in msgspec.structs.astuple(settings.limits):
        raise InputError(f"{source}: a limit can't be infinite. Give a large number.")
    return settings


def _in_toml_terms(error: Exception) -> str:
    problem, _, place = str(error).partition(" - at `$.")
    words = {"`float`": "a number", "`int`": "a whole number", "`str`": "text"}
    words |= {"`bool`": "true or false", "Object contains unknown field": "There is no setting"}
    words["Object missing required field"] = "There is no value for"
    for theirs, ours in words.items():
        problem = problem.replace(theirs, ours)
    return f"{problem} (at `{place})" if place else problem


def _known_keys() -> str:
    keys = {name: ", ".join(table.__struct_fields__) for name, table in _TABLES.items()}
    return " ".join(f"[{name}] takes {known}." for name, known in keys.items())
