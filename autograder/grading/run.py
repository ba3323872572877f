"""One run of `grade`: find the submissions, grade what has changed, and store each result."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from autograder import intake, report
from autograder.assignment import Assignment
from autograder.build import load_assignment
from autograder.errors import AutograderError, InputError
from autograder.gradebook import (
    FOLDER_CONTENTS,
    ClassList,
    Course,
    Entry,
    Gradebook,
    Move,
    open_for_grading,
    remember_scores,
    take_moves,
)
from autograder.grading.batch import Batch
from autograder.grading.course import check_same_assignment, course_for, without_old_times
from autograder.grading.names import file_parcels
from autograder.intake import Parcel
from autograder.people import Arrival
from autograder.settings import Settings

if TYPE_CHECKING:
    from autograder.engine import Engine, Sandbox
    from autograder.engine.cluster import ClusterEngine

AnyPath = Path | str


@dataclass(frozen=True)
class Run:
    """What one call of `grade` did. `Gradebook(run.folder)` has the grades."""

    folder: Path
    graded: int
    unchanged: int
    moves: tuple[Move, ...]
    notices: tuple[str, ...]


def grade(
    assignment: Assignment | AnyPath,
    submissions: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    *,
    jobs: int | None = None,
    cell_timeout: float | None = None,
    sandbox: "Sandbox" = "require",
    settings: Settings | AnyPath | None = None,
    roster: AnyPath | None = None,
    extensions: AnyPath | None = None,
    regrade: bool = False,
    replace_namesakes: bool = False,
    drop: Iterable[str] = (),
    scheduler: str | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
    waiting: Callable[[], object] = lambda: None,
) -> Run:
    """Grade notebooks, scripts, zips, folders or LMS downloads into the folder `out`.

    Into a folder that has grades, it redoes only what changed and keeps every mark. The options
    are those of `autograder grade`. `progress` gets the numbers done and to do, and `waiting` is
    called once if another run is using the folder.
    """
    out = Path(out)
    given = [submissions] if isinstance(submissions, Path | str) else submissions
    paths = [Path(path) for path in given]
    private = [out, *(out / name for name in FOLDER_CONTENTS)]
    private += [Path(p) for p in (settings, roster, extensions) if isinstance(p, Path | str)]
    secrets = [*private, *paths]
    if not isinstance(assignment, Assignment):
        secrets += _assignment_paths(Path(assignment))
        private.append(Path(assignment))
        assignment = load_assignment(assignment)

    with ExitStack() as stack:
        found = stack.enter_context(intake.find_submissions(paths, assignment, private))
        if not found.parcels:
            where = ", ".join(map(str, paths)) or "an empty list"
            raise InputError(f"There are no notebooks, scripts or zips in {where}.")
        book = stack.enter_context(open_for_grading(out, waiting))
        if earlier := book.stored_course():
            check_same_assignment(out, earlier.assignment, assignment)
        course = course_for(
            assignment,
            earlier,
            settings=settings,
            roster=roster,
            extensions=extensions,
            cell_timeout=cell_timeout,
        )
        course = structs.replace(course, strays=tuple(found.strays))
        entries = {entry.student: entry for entry in book.entries()}
        drop = set(drop)
        dropped = {entries.pop(student).student for student in drop & entries.keys()}
        parcels, notices = file_parcels(found.parcels, entries, replace=replace_namesakes)
        notices += [f"There is no {student} to drop." for student in sorted(drop - dropped)]
        if not roster:
            course = without_old_times(course, entries, parcels)
        sources: dict[str, Parcel | Entry] = {**entries, **parcels}
        arrivals = {student: source.arrival for student, source in sources.items()}
        notices += _lateness_notices(course, arrivals)

        batch = Batch(book, replace(assignment, settings=course.assignment.settings), course)
        batch.plan(entries, sources, everyone=regrade)
        engine = None
        if batch.to_grade:
            engine = _engine(assignment, jobs, sandbox, secrets, scheduler)
            stack.enter_context(engine)
        try:
            if engine or dropped or batch.moved or course != earlier:
                remember_scores(book)
                book.set_course(course)
            for student in dropped:
                book.drop(student)
            for entry in batch.moved:
                book.record(entry, None, None)
            if engine:
                batch.grade(engine, progress)
        except BaseException:
            # After Ctrl-C, what was graded is there to see. The cause matters more than this.
            with suppress(AutograderError):
                book.write_missing_files()
            raise
        book.write_missing_files()
        report.write_missing_pages(book)
        notices += _zip_notices(paths, book, parcels)
        graded = len(batch.to_grade)
        return Run(out, graded, len(arrivals) - graded, take_moves(book), tuple(notices))


def _engine(
    assignment: Assignment,
    jobs: int | None,
    sandbox: "Sandbox",
    secrets: Sequence[Path],
    scheduler: str | None,
) -> "Engine | ClusterEngine":
    if scheduler:
        from autograder.engine.cluster import ClusterEngine

        return ClusterEngine(scheduler, assignment.imports, sandbox=sandbox, secrets=secrets)
    from autograder.engine import Engine

    return Engine(assignment.imports, jobs=jobs, sandbox=sandbox, secrets=secrets)


def _assignment_paths(given: Path) -> list[Path]:
    """Where its solution and hidden tests lie."""
    if given.is_file():
        return [given, given.parent] if given.suffix == ".ipynb" else [given]
    return [path for path in (given, Path("solutions"), Path("dist")) if path.exists()]


def _zip_notices(paths: list[Path], book: Gradebook, parcels: Mapping[str, Parcel]) -> list[str]:
    """A zipped folder of a class's notebooks looks like one student's several versions."""
    if len(paths) != 1 or len(parcels) != 1 or paths[0].suffix.lower() != ".zip":
        return []
    [(student, parcel)] = parcels.items()
    if parcel.arrival.lms or book.standing(student).status == "graded":
        return []
    return [
        f"{paths[0]} was read as one student's work. If it is a class's, unpack it and grade the "
        f"folder, with --drop '{student}'."
    ]


def _lateness_notices(course: Course, arrivals: Mapping[str, Arrival]) -> list[str]:
    notices = [
        f'The extension for "{who}" matches no submission and nobody on the roster.'
        for who in ClassList(course).unused_extensions(arrivals)
    ]
    policy = course.assignment.settings.late
    if policy and policy.penalty_per_day and not all(a.lms for a in arrivals.values()):
        notices.append(
            "Plain files don't say when they arrived, so they count as on time unless "
            "--extensions gives a `submitted` time."
        )
    return notices
