"""Otter's grading settings, which source notebooks and its zips both carry."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec

from autograder.model.assignment import Assignment

# The settings that `Assignment` holds. The others change no grade, or are refused below.
FOLLOWED = (
    *("assignment_name", "seed", "seed_variable", "points_possible", "score_threshold"),
    *("show_hidden", "show_all_public", "show_stdout"),
)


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
    stated = {name: config[name] for name in FOLLOWED if name in config}
    # YAML reads a name such as 3 as a number.
    if type(stated.get("assignment_name")) in (int, float):
        stated["assignment_name"] = str(stated["assignment_name"])
    read = msgspec.convert({"name": "", "questions": (), **stated}, Assignment, strict=False)
    return replace(assignment, **{name: getattr(read, name) for name in FOLLOWED})


def requirement_lines(text: str) -> list[str]:
    lines = (line.split(" #")[0].strip() for line in text.splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def pip_requirements(environment: str) -> list[str]:
    """What a conda environment.yml leaves to pip."""
    dependencies = (msgspec.yaml.decode(environment) or {}).get("dependencies") or []
    groups = [entry.get("pip") or [] for entry in dependencies if isinstance(entry, dict)]
    return [str(line) for group in groups for line in group]
