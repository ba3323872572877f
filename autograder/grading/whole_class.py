"""One run of `grade`: find the submissions, grade what has changed, and store each result."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from autograder import intake, report
from autograder.build import load_assignment
from autograder.errors import AutograderError, InputError
from autograder.gradebook import (
    DATABASE,
    FOLDER_CONTENTS,
    Gradebook,
    GradebookEntry,
    ScoreChange,
    open_for_grading,
    remember_scores,
    repair,
    take_score_changes,
)
from autograder.grading.config import config_for, different_people, without_old_times
from autograder.grading.notices import (
    drop_notices,
    lateness_notices,
    rename_notice,
    version_notices,
    zip_notices,
)
from autograder.grading.renamed_questions import check_same_assignment, renamed_questions
from autograder.grading.reuse import Source, what_changed
from autograder.grading.settings import SettingsOption, each_option
from autograder.grading.student_names import assign_student_names
from autograder.grading.submission import grade_submission
from autograder.model.assignment import Assignment
from autograder.model.people import Upload

if TYPE_CHECKING:
    from autograder.engine import Engine, Sandbox
    from autograder.engine.coordinator.cluster import ClusterEngine
    from autograder.engine.coordinator.pool import Pool

AnyPath = Path | str


@dataclass(frozen=True)
class GradingSummary:
    """What one call of `grade` did. `Gradebook(summary.folder)` has the grades."""

    folder: Path
    graded: int
    unchanged: int
    score_changes: tuple[ScoreChange, ...]
    notices: tuple[str, ...]


def grade(
    assignment: Assignment | AnyPath,
    submissions: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    *,
    jobs: int | None = None,
    cell_timeout: float | None = None,
    sandbox: "Sandbox" = "require",
    settings: SettingsOption | list[SettingsOption] | None = None,
    reset_settings: bool = False,
    roster: AnyPath | None = None,
    extensions: AnyPath | None = None,
    regrade: bool = False,
    replace_namesakes: bool = False,
    drop: Iterable[str] = (),
    keep_both: Iterable[str] = (),
    rename: Mapping[str, str] | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
    waiting: Callable[[], object] = lambda: None,
) -> GradingSummary:
    """Grade notebooks, scripts, zips, folders or LMS downloads into the folder `out`.

    Into a folder that has grades, it redoes only what changed and keeps every mark. The options
    are those of `autograder grade`. `progress` gets the numbers done and to do, and `waiting` is
    called once if another run is using the folder.
    """
    out = Path(out)
    given = [submissions] if isinstance(submissions, Path | str) else submissions
    paths = [Path(path) for path in given]
    private = [out, *(out / name for name in FOLDER_CONTENTS), *out.glob("gradebook*.sqlite")]
    options = [*each_option(settings), roster, extensions]
    private += [Path(p) for p in options if isinstance(p, Path | str)]
    secrets = [*private, *paths]
    if not isinstance(assignment, Assignment):
        secrets += _assignment_paths(Path(assignment))
        private.append(Path(assignment))
        assignment = load_assignment(assignment)

    with ExitStack() as stack:
        found = stack.enter_context(intake.find_submissions(paths, assignment, private))
        if paths and not found.handed_in:
            where = ", ".join(map(str, paths))
            raise InputError(f"There are no notebooks, scripts or zips in {where}.")
        if not paths and not (out / DATABASE).exists():
            raise InputError(f"{out} holds no grades yet. Name the submissions to grade.")
        book = stack.enter_context(open_for_grading(out, waiting))
        notices = _repaired(book) if regrade else []
        renamed: dict[str, str] = {}
        if earlier := book.stored_config():
            check_same_assignment(out, earlier.assignment, assignment, rename or {})
            marked = book.marked_questions()
            renamed = renamed_questions(earlier.assignment, assignment, marked, rename or {})
            notices += [rename_notice(old, new) for old, new in renamed.items() if old in marked]
        config = config_for(
            assignment,
            earlier,
            settings=settings,
            roster=roster,
            extensions=extensions,
            cell_timeout=cell_timeout,
            reset_settings=reset_settings,
        )
        config = structs.replace(
            config,
            strays=earlier.strays if earlier and not paths else tuple(found.strays),
            different_people=different_people(book, earlier, keep_both),
        )
        entries = {entry.student: entry for entry in book.entries()}
        drop = set(drop)
        dropped = {entries.pop(student).student for student in drop & entries.keys()}
        filing = assign_student_names(
            found.handed_in, book, entries, assignment, replace=replace_namesakes
        )
        handed_in = filing.by_student
        notices += [*filing.notices, *drop_notices(drop, dropped, handed_in)]
        dropped |= {entries.pop(student).student for student in filing.merged}
        if not roster:
            config = without_old_times(config, entries, handed_in)
        sources: dict[str, Source] = {**entries, **handed_in}
        uploads = {student: source.upload for student, source in sources.items()}
        notices += lateness_notices(config, uploads)

        to_grade, relocated = what_changed(sources, {} if regrade else entries, config)
        engine = None
        if to_grade:
            engine = _engine(assignment, jobs, sandbox, secrets, scheduler)
            stack.enter_context(engine)
        try:
            if engine or dropped or relocated or config != earlier:
                with book.locked():
                    remember_scores(book, renamed)
                    book.set_config(config, renamed)
                    for student in dropped:
                        book.drop(student)
                    for entry in relocated:
                        book.record(entry, None, None)
            if engine:
                in_force = replace(assignment, settings=config.assignment.settings)
                progress(0, len(to_grade))
                report.prepare_pages()  # The engine is loading its libraries meanwhile.
                with engine.pool(in_force, len(to_grade)) as pool:
                    _grade_each(book, pool, to_grade, progress, regrade)
        except BaseException:
            # After Ctrl-C, write what was graded. A failure here must not hide the first error.
            with suppress(AutograderError):
                book.write_missing_files()
            raise
        book.write_missing_files()
        report.write_missing_pages(book)
        notices += zip_notices(paths, book, handed_in)
        notices += version_notices(assignment) if to_grade else []
        graded = len(to_grade)
        return GradingSummary(
            out, graded, len(uploads) - graded, take_score_changes(book), tuple(notices)
        )


def _grade_each(
    book: Gradebook,
    pool: "Pool",
    sources: Mapping[str, Source],
    progress: Callable[[int, int], object],
    regrade: bool,
) -> None:
    """Grade and store each submission, keeping in memory only those under way."""

    def read(student: str) -> tuple[str, Upload, dict[str, bytes], int | None]:
        source = sources[student]
        if isinstance(source, GradebookEntry):
            stored = book.history.version(book.counted_version(student))
            upload = (stored.entry or stored).upload
            return student, upload, book.files(student, stored.id), stored.id
        files, problem = source.read()
        return student, structs.replace(source.upload, problem=problem), files, None

    grade_one = partial(grade_submission, book, pool, regrade=regrade)
    graded = pool.map(lambda work: grade_one(*work), map(read, sources))
    with closing(graded):
        for done, _ in enumerate(graded, 1):
            progress(done, len(sources))


def _engine(
    assignment: Assignment,
    jobs: int | None,
    sandbox: "Sandbox",
    secrets: Sequence[Path],
    scheduler: str | None,
) -> "Engine | ClusterEngine":
    if scheduler:
        from autograder.engine.coordinator.cluster import ClusterEngine

        return ClusterEngine(scheduler, assignment.imports, sandbox=sandbox, secrets=secrets)
    from autograder.engine import Engine

    return Engine(assignment.imports, jobs=jobs, sandbox=sandbox, secrets=secrets)


def _assignment_paths(given: Path) -> list[Path]:
    """The paths that hold the assignment's solution and hidden tests."""
    if given.is_file():
        return [given, given.parent] if given.suffix == ".ipynb" else [given]
    return [path for path in (given, Path("solutions"), Path("dist")) if path.exists()]


def _repaired(book: Gradebook) -> list[str]:
    """Repair the gradebook. A loss is logged at once, since the run may yet fail."""
    losses = repair(book)
    for loss in losses:
        logging.getLogger(__name__).warning("%s", loss)
    return losses
