"""Builds the `GradingConfig` for a run: the assignment, its settings, roster and extensions."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from autograder.errors import InputError
from autograder.gradebook import GradebookEntry, GradingConfig, digest
from autograder.intake import SubmissionFiles
from autograder.lms import Roster, read_extensions, read_roster
from autograder.model.assignment import Assignment
from autograder.model.settings import Limits, Settings, read_settings
from autograder.version import __version__


def config_for(
    assignment: Assignment,
    earlier: GradingConfig | None = None,
    *,
    settings: Settings | Path | str | None = None,
    roster: Path | str | None = None,
    extensions: Path | str | None = None,
    cell_timeout: float | None = None,
) -> GradingConfig:
    """The config for a run. What is not given is kept from `earlier`, that of the last run."""
    if isinstance(settings, Path | str):
        if not Path(settings).is_file():
            raise InputError(f"There is no settings file at {settings}.")
        settings = read_settings(settings)
    if settings is None and earlier and earlier.given_settings:
        settings = _still_given(earlier.given_settings, earlier.own_settings, assignment.settings)
    in_force = _in_force(assignment.settings, settings or Settings(), cell_timeout)
    config = GradingConfig(
        assignment=replace(assignment, settings=in_force, files={}, test_files={}, sealed_files={}),
        # The solution is only shown to markers, and settings are compared separately.
        digest=digest((replace(assignment, settings=Settings(), solution=()), __version__)),
        own_settings=assignment.settings,
        given_settings=settings,
        roster=read_roster(Path(roster)) if roster else earlier.roster if earlier else (),
        extensions=earlier.extensions if earlier else (),
    )
    if extensions:
        if in_force.late is None:
            raise InputError(
                f"{extensions} gives extensions, but there is no due date. Add a [late] table to "
                "settings.toml, or give one with --settings."
            )
        config = structs.replace(config, extensions=read_extensions(Path(extensions)))
    return config


def without_old_times(
    config: GradingConfig,
    entries: Mapping[str, GradebookEntry],
    handed_in: Mapping[str, SubmissionFiles],
) -> GradingConfig:
    """Clear the roster's submission time for students who have handed in a new version.

    A worksheet from an earlier run says nothing about when that version arrived.
    """
    if not any(person.submitted for person in config.roster):
        return config
    roster = Roster(config.roster)
    resubmitted = {
        roster.match(work.upload)
        for student, work in handed_in.items()
        if student in entries and digest(work.read()) != entries[student].inputs.files
    }
    people = (structs.replace(p, submitted=None) if p in resubmitted else p for p in config.roster)
    return structs.replace(config, roster=tuple(people))


def check_same_assignment(folder: Path, earlier: Assignment, assignment: Assignment) -> None:
    names = [{question.name for question in a.questions} for a in (earlier, assignment)]
    tests = [{c.source for q in a.questions for c in q.cases} for a in (earlier, assignment)]
    # Otter's zips are all called autograder.zip, and their questions often q1, q2 and so on.
    unrelated = not assignment.handout and len(names[0]) > 1 and tests[0].isdisjoint(tests[1])
    if earlier.name != assignment.name:
        other = earlier.name
    elif unrelated or (names[0] and names[0].isdisjoint(names[1])):
        other = f"one also named {earlier.name}, with other questions"
    else:
        return
    raise InputError(
        f"{folder} holds the grades of another assignment ({other}). "
        f"Give {assignment.name} a folder of its own with --out."
    )


def _still_given(given: Settings, own_before: Settings, own: Settings) -> Settings:
    """Keep each settings table given earlier, unless the assignment's own has been edited since."""
    return Settings(
        limits=given.limits if own.limits == own_before.limits else Limits(),
        late=given.late if own.late == own_before.late else None,
    )


def _in_force(own: Settings, given: Settings, cell_timeout: float | None) -> Settings:
    changed = {
        name: value
        for name, value in structs.asdict(given.limits).items()
        if value != getattr(Limits(), name)
    }
    limits = structs.replace(own.limits, **changed)
    if cell_timeout is not None:
        if not 0 < cell_timeout < math.inf:
            raise InputError("--cell-timeout takes a number of seconds above 0.")
        limits = structs.replace(
            limits,
            cell_seconds=cell_timeout,
            test_seconds=min(limits.test_seconds, cell_timeout),
            submission_seconds=max(limits.submission_seconds, cell_timeout),
        )
    return structs.replace(own, limits=limits, late=given.late or own.late)
