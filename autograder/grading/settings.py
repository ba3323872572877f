"""Decides which settings are in force: each has the value that it was last given.

A value is given by editing the assignment's `settings.toml`, or by an option of `grade`.
"""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from autograder.errors import InputError
from autograder.gradebook import GradingConfig
from autograder.model.settings import (
    GivenSetting,
    Settings,
    Value,
    default_values,
    read_values,
    settings_from,
    stated_values,
    values_of,
)

CELL_TIMEOUT = "--cell-timeout"
OWN = "the assignment"
DEFAULT = "defaults"

# A TOML file, its tables as dictionaries, or an object.
SettingsOption = Path | str | Mapping[str, Any] | Settings


def each_option(settings: SettingsOption | list[SettingsOption] | None) -> list[SettingsOption]:
    if settings is None:
        return []
    return settings if isinstance(settings, list) else [settings]


def given_settings(
    own: Settings,
    earlier: GradingConfig | None,
    options: Sequence[SettingsOption],
    cell_timeout: float | None,
) -> tuple[GivenSetting, ...]:
    """The values that stand over the assignment's `own` after this run, oldest first."""
    given = list(earlier.given) if earlier else []
    if earlier:
        before, now = (default_values() | values_of(s) for s in (earlier.own_settings, own))
        given = [old for old in given if before.get(old.name) == now.get(old.name)]
    for option in options:
        stated, source = _stated(option)
        checked = values_of(settings_from(_values(own, given) | stated, source))
        given = [old for old in given if old.name not in stated]
        given += [GivenSetting(name, checked[name], source) for name in stated]
    if cell_timeout is not None:
        if not 0 < cell_timeout < math.inf:
            raise InputError(f"{CELL_TIMEOUT} takes a number of seconds above 0.")
        given = [old for old in given if old.name != "limits.cell_seconds"]
        given.append(GivenSetting("limits.cell_seconds", float(cell_timeout), CELL_TIMEOUT))
    return tuple(given)


def in_force(own: Settings, given: Sequence[GivenSetting]) -> Settings:
    source = "The settings that this folder remembers (--reset-settings forgets them)"
    return settings_from(_values(own, given), source)


def settings_by_source(config: GradingConfig) -> dict[str, dict[str, Value]]:
    """The limits and the late policy in force, by what gave each value."""
    applied = _applied(config.own_settings, config.given)
    by_source: dict[str, dict[str, Value]] = {s.source: {} for s in reversed(config.given)}
    by_source |= {OWN: {}, DEFAULT: {}}
    for name, value in values_of(config.assignment.settings).items():
        table, _, key = name.partition(".")
        if table != "gradescope":
            by_source[applied[name].source if name in applied else DEFAULT][key] = value
    return {source: values for source, values in by_source.items() if values}


def _stated(option: SettingsOption) -> tuple[dict[str, Any], str]:
    if isinstance(option, Path | str):
        if not Path(option).is_file():
            raise InputError(f"There is no settings file at {option}.")
        return read_values(option), Path(option).name
    if isinstance(option, Settings):
        # An object can't tell a default from a stated value, so a table that it was given is whole.
        option = {
            name: to_builtins(getattr(option, name))
            for name in option.__struct_fields__
            if getattr(option, name) is not getattr(Settings(), name)
        }
    return stated_values(option, "settings"), "--settings"


def _values(own: Settings, given: Sequence[GivenSetting]) -> dict[str, Value]:
    return {name: setting.value for name, setting in _applied(own, given).items()}


def _applied(own: Settings, given: Sequence[GivenSetting]) -> dict[str, GivenSetting]:
    defaults = default_values()
    applied = {
        name: GivenSetting(name, value, DEFAULT if value == defaults.get(name) else OWN)
        for name, value in values_of(own).items()
    }
    for setting in given:
        applied[setting.name] = setting
        if setting.source == CELL_TIMEOUT:
            # A test gets no longer than a cell, and a submission no less.
            for name, bound in (("limits.test_seconds", min), ("limits.submission_seconds", max)):
                was = float(applied[name].value)
                if bound(was, float(setting.value)) != was:
                    applied[name] = GivenSetting(name, setting.value, CELL_TIMEOUT)
    return applied
