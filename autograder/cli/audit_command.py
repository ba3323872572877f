from pathlib import Path

import click


@click.command("audit", short_help="Find out whether an assignment's tests are any good.")
@click.argument("assignment")
@click.option(
    "--answers",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Right and wrong answers to grade.  [default: answers.toml beside the source]",
)
@click.option(
    "--seeds",
    type=click.IntRange(1, 1000),
    default=8,
    show_default=True,
    help="How many other seeds the solution must pass under.",
)
@click.option("--jobs", type=click.IntRange(min=1), help="Notebooks to run at once.")
def command(assignment: str, answers: Path | None, seeds: int, jobs: int | None) -> None:
    """Test the tests of ASSIGNMENT: a name in this course, a source notebook or our bundle.

    Grades the untouched handout, the solution under other seeds, the answers listed in
    answers.toml, and mutants of the solution. Exits with 1 when a verdict is wrong, or when a
    mutant keeps full marks and has not been accepted as equivalent.
    """
    from rich.console import Console

    from autograder.audit import audit_assignment, print_audit

    with Console(stderr=True).status("Auditing") as status:
        audit = audit_assignment(
            assignment, answers=answers, seeds=seeds, jobs=jobs, progress=status.update
        )
    print_audit(audit, Console())
    raise SystemExit(0 if audit.clean else 1)
