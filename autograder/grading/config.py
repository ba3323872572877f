"""Builds the `GradingConfig` for a run: the assignment, its settings, roster and extensions."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from autograder.errors import InputError
from autograder.gradebook import Gradebook, GradebookEntry, GradingConfig, digest
from autograder.grading.settings import SettingsOption, each_option, given_settings, in_force
from autograder.intake import SubmissionFiles
from autograder.lms import Roster, read_extensions, read_roster
from autograder.model.assignment import Assignment
from autograder.model.settings import Settings
from autograder.source.cases import words_in_tests
from autograder.version import __version__


def config_for(
    assignment: Assignment,
    earlier: GradingConfig | None = None,
    *,
    settings: SettingsOption | list[SettingsOption] | None = None,
    roster: Path | str | None = None,
    extensions: Path | str | None = None,
    cell_timeout: float | None = None,
    reset_settings: bool = False,
) -> GradingConfig:
    """The config for a run. What is not given is kept from `earlier`, that of the last run."""
    own = assignment.settings
    options = each_option(settings)
    given = given_settings(own, None if reset_settings else earlier, options, cell_timeout)
    applied = in_force(own, given)
    # Limits are compared separately, and a late policy changes no result.
    graded_by = replace(assignment, settings=Settings(marking=applied.marking), solution_plots={})
    untested = tuple(replace(q, cases=(), points=0) for q in assignment.questions)
    answers = assignment.answer_names
    config = GradingConfig(
        assignment=replace(assignment, settings=applied, files={}, test_files={}, sealed_files={}),
        digest=digest((graded_by, __version__)),
        without_tests=digest((replace(graded_by, questions=untested, imports=()), __version__)),
        tested_names=digest([words_in_tests(q) & answers for q in assignment.questions]),
        own_settings=own,
        given=given,
        roster=read_roster(Path(roster)) if roster else earlier.roster if earlier else (),
        extensions=earlier.extensions if earlier else (),
    )
    if extensions:
        if applied.late is None:
            raise InputError(
                f"{extensions} gives extensions, but there is no due date. Add a [late] table to "
                "settings.toml, or give one with --settings."
            )
        config = structs.replace(config, extensions=read_extensions(Path(extensions)))
    return config


def different_people(
    book: Gradebook, earlier: GradingConfig | None, keep_both: Iterable[str]
) -> tuple[str, ...]:
    """The namesakes known to be different people, once those of `keep_both` are added."""
    known = set(earlier.different_people if earlier else ())
    for student in keep_both:
        groups = ({entry.student for entry in group} for group in book.namesakes())
        if not (group := next((group for group in groups if student in group), None)):
            raise InputError(f'--keep-both {student}: no pair under "Kept apart" has that name.')
        known |= group
    return tuple(sorted(known))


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
