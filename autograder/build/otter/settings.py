"""Otter's grading settings, which source notebooks and its zips both carry."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec

from autograder.model.assignment import Assignment


class Grading(msgspec.Struct):
    """The settings that we follow. The others change no grade, or are refused below."""

    assignment_name: str | int | float | None = None
    seed: int | None = None
    seed_variable: str | None = None
    points_possible: float | None = None
    score_threshold: float | None = None
    show_hidden: bool = False
    show_all_public: bool = False
    show_stdout: bool = False


def require_supported(config: Mapping[str, Any]) -> None:
    """Raises ValueError, naming a setting that would change grades and that we don't follow."""
    if config.get("plugins"):
        raise ValueError("`plugins` is not supported. Remove it, or grade this one with Otter.")
    if config.get("grade_from_log"):
        raise ValueError(
            "`grade_from_log` is not supported, since every submission is run afresh. "
            "Remove it, or grade this one with Otter."
        )
    if (language := str(config.get("lang") or "python").lower()) != "python":
        raise ValueError(f"The language (`lang`) is {language.title()}; only Python is supported.")


def with_grading_settings(assignment: Assignment, config: Mapping[str, Any]) -> Assignment:
    settings = msgspec.structs.asdict(msgspec.convert(config, Grading, strict=False))
    name = settings.pop("assignment_name")
    return replace(assignment, assignment_name=None if name is None else str(name), **settings)


def requirement_lines(text: str) -> list[str]:
    lines = (line.split(" #")[0].strip() for line in text.splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def pip_requirements(environment: str) -> list[str]:
    """What a conda environment.yml leaves to pip."""
    dependencies = (msgspec.yaml.decode(environment) or {}).get("dependencies") or []
    groups = [entry.get("pip") or [] for entry in dependencies if isinstance(entry, dict)]
    return [str(line) for group in groups for line in group]
