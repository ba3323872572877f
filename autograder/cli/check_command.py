"""`autograder check`"""

from pathlib import Path
from textwrap import indent

import click


@click.command("check", short_help="For students: run a notebook as the grader will.")
@click.argument("notebook", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("files", nargs=-1, type=click.Path(exists=True, path_type=Path))
def command(notebook: Path, files: tuple[Path, ...]) -> None:
    """Run NOTEBOOK from the top, as the grader will, and report its public tests.

    Save the notebook first, and keep it in the folder where you unpacked handout.zip. FILES are
    data files of your own that you will hand in with it. Nothing in the folder is changed.
    If you will hand in only your module, name that in place of NOTEBOOK.

    The exit code is 0 if every public test passes, and 1 if not.
    """
    from autograder.model.public_view import error_lines, public_feedback
    from autograder.selfcheck import check

    checked = check(notebook, files)
    result = checked.result
    if result.status != "graded":
        raise click.ClickException(result.reason)
    stale = [flag.message for flag in result.flags if flag.kind == "stale_output"]
    for paragraph in (*result.notes, *error_lines(result), *stale):
        click.echo(f"{paragraph}\n")

    width = max((len(question.name) for question in result.questions), default=0)
    verdicts = []
    for question in result.questions:
        passed, text = public_feedback(question)
        if question.cases:
            verdicts.append(passed)
            verdict = click.style("passed", "green") if passed else click.style("FAILED", "red")
        else:
            verdict = "marked by a person" if question.manual else "no public tests"
        click.echo(f"{question.name:<{width}}  {verdict}")
        if text:
            click.echo(indent(text, "    "))

    click.echo(
        f"\n{sum(verdicts)} of {len(verdicts)} questions pass their public tests. "
        "The grader may run hidden tests as well."
    )
    if checked.own_files:
        click.echo(f"Hand in with the notebook: {', '.join(checked.own_files)}")
    if not checked.passed:
        raise SystemExit(1)
