"""Runs an audit: first the notebooks whose fair grade is known, then the mutants."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from autograder.audit import verdicts
from autograder.audit.answers import Acceptance, Answers, check_answers, each, fill_in, read_answers
from autograder.audit.findings import Audit, Mutant
from autograder.audit.hard_coding import recorded_calls
from autograder.audit.probing import (
    START,
    asked_for,
    for_probing,
    probe_cell,
    read_probe,
    with_probes,
)
from autograder.audit.seeds import prescribed_in_handout, reseed
from autograder.audit.solution_code import read_solution_code
from autograder.audit.stubs import stubbed
from autograder.audit.trials import Baseline, grade_all, try_mutants
from autograder.build import find_source, load_assignment
from autograder.engine import Engine
from autograder.errors import InputError
from autograder.model.assignment import Assignment
from autograder.model.result import Result
from autograder.model.submission import Submission

SEEDS = 8


def audit_assignment(
    assignment: str | Path,
    *,
    answers: str | Path | None = None,
    seeds: int = SEEDS,
    jobs: int | None = None,
    progress: Callable[[str], object] = lambda step: None,
) -> Audit:
    """Find out whether an assignment's tests are any good.

    `assignment` is a name in this course, a source notebook or our bundle. `answers` defaults to
    the answers.toml beside the source. `progress` is told of each step as it starts.
    """
    progress("Building, and grading the solution under other seeds")
    with open_auditor(assignment, answers, seeds, jobs) as auditor:
        progress("Grading the handout and the listed answers")
        return auditor.with_mutants(auditor.known_grades(), progress)


@contextmanager
def open_auditor(
    target: str | Path,
    answers: str | Path | None = None,
    seeds: int = SEEDS,
    jobs: int | None = None,
) -> Iterator["Auditor"]:
    """An `Auditor` with its own engine. The arguments are those of `audit_assignment`."""
    path = Path(answers) if answers else _usual_answers_path(Path(target))
    listed = read_answers(path) if answers or path.exists() else Answers(path)
    assignment = load_assignment(target)
    if not assignment.solution:
        raise InputError(
            f"{target} holds no solution, so it can't be audited. Audit its source notebook."
        )
    imports = assignment.imports
    with Engine(imports, jobs=jobs, sandbox="prefer", pictures=False, one_author=True) as engine:
        yield Auditor(engine, assignment, listed, seeds)


def _usual_answers_path(target: Path) -> Path:
    if not target.is_file():
        source = find_source(str(target))
        return (source.parent if source else target) / "answers.toml"
    folder = target.absolute().parent
    if target.suffix == ".zip" and folder.parent.name == "dist":
        return folder.parent.parent / "solutions" / folder.name / "answers.toml"
    return target.with_name("answers.toml")


class Auditor:
    """Runs an audit in two halves, so that pytest can leave out the slow one, the mutants."""

    def __init__(
        self, engine: Engine, assignment: Assignment, answers: Answers, seeds: int = SEEDS
    ) -> None:
        check_answers(answers, assignment)
        self._engine, self._assignment, self._answers = engine, assignment, answers
        solution_code = read_solution_code(assignment)
        self._fixed = {*answers.fixed_seed, *prescribed_in_handout(solution_code, assignment)}
        edits = [{}, *(reseed(solution_code, assignment, self._fixed, n + 1) for n in range(seeds))]
        solutions = [
            Submission(
                _seed_name(seed),
                (
                    probe_cell(START),
                    *with_probes(solution_code.edited(moved), assignment.questions),
                ),
                seed=seed,
            )
            for seed, moved in enumerate(edits)
        ]
        probed = for_probing(assignment)
        runs = grade_all(engine, probed, solutions)
        calls = recorded_calls(engine, probed, solution_code)
        self._baseline = Baseline(probed, solution_code, edits, runs, calls)

    def known_grades(self) -> Audit:
        """The audit of the handout, the stubs, the seeds and the listed answers."""
        assignment, listed = self._assignment, self._answers.listed
        no_work = [
            Submission("the handout", assignment.handout),
            Submission("the stubs", stubbed(assignment.handout)),
        ]
        handout, stubs = grade_all(self._engine, assignment, no_work)
        results = self._grade_listed()

        found = list(verdicts.on_handout(handout))
        found += verdicts.on_stubs(stubs, handout, self._answered_by_zero())
        for seed, run in enumerate(self._baseline.runs):
            found += verdicts.on_seed(_seed_name(seed), run)
        for name, answer in listed.items():
            found += verdicts.on_answer(name, answer, results[name])
        names = tuple(question.name for question in assignment.questions if question.cases)
        fixed = tuple(name for name in names if name in self._fixed)
        modules = tuple(path for path in assignment.student_files if path.endswith(".py"))
        return Audit(
            assignment.name, names, tuple(found), (), fixed, (), self._answers.path, modules
        )

    def _answered_by_zero(self) -> set[str]:
        """The questions in which a stub's zero is right."""
        solved = self._baseline.runs[0]
        return {
            question.name
            for question in self._assignment.questions
            for name in asked_for(question, self._assignment)
            if read_probe(solved, question.name).literals.get(name) in ("0", "0.0", "False")
        }

    def _grade_listed(self) -> dict[str, Result]:
        task, submissions = self._assignment, []
        order = [name for cell in task.solution for name in cell.tests_after]
        for name, answer in self._answers.listed.items():
            # Above its first change an answer is the solution, which has been graded already.
            own = {*answer.cells, *answer.before, *each(answer.loses), *answer.earns}
            above = order[: min((order.index(q) if q in order else 0 for q in own), default=0)]
            only = (
                frozenset(q.name for q in task.questions if q.name not in above) if above else None
            )
            cells = fill_in(task.solution, answer)
            submissions.append(Submission(name, cells, task.solution_files, only=only))
        results = grade_all(self._engine, task, submissions, names_slips=True)
        return dict(zip(self._answers.listed, results, strict=True))

    def with_mutants(
        self, audit: Audit, progress: Callable[[str], object] = lambda step: None
    ) -> Audit:
        """Grade the mutants, and return `audit` with their outcomes added."""
        solved = {q.name for q in self._baseline.runs[0].questions if verdicts.has_full_marks(q)}
        mutants: list[Mutant] = []
        for question in self._baseline.assignment.questions:
            # Where the solution itself fails, or nothing is at stake, a mutant shows nothing.
            if question.cases and question.points and question.name in solved:
                progress(f"Grading mutants of {question.name}")
                mutants += try_mutants(self._engine, self._baseline, question)

        accepted = {_key(acceptance) for acceptance in self._answers.equivalent}
        used = accepted & {_key(mutant) for mutant in mutants if mutant.outcome == "survived"}
        return replace(
            audit,
            mutants=tuple(
                replace(m, outcome="accepted") if _key(m) in used else m for m in mutants
            ),
            stale=tuple(a for a in self._answers.equivalent if _key(a) not in used),
        )


def _seed_name(seed: int) -> str:
    return f"seed +{seed}" if seed else "the solution"


def _key(change: Acceptance | Mutant) -> tuple[str, str]:
    return change.question, "".join(change.change.split())
