"""`autograder release`."""

import click

from autograder.cli.options import rename_option, scheduler_option


@click.command("release", short_help="Open an assignment to students on the course's server.")
@click.argument("name")
@rename_option
@scheduler_option
def command(name: str, rename: dict[str, str], scheduler: str | None) -> None:
    """Open the assignment NAME to students, building it first if it has changed.

    Edits to its source reach students only when you release it again. That also grades their work
    again, keeps every mark, and lists whose score moved.
    """
    from autograder.cli.progress import progress_bar
    from autograder.cli.summary import score_changes_text
    from autograder.report.text import counted
    from autograder.serving import Course, release

    with Course() as course, progress_bar() as advance:
        run = release(course, name, rename=rename, scheduler=scheduler, progress=advance)
    for notice in run.notices:
        click.echo(notice)
    if run.graded or run.score_changes:
        click.echo(f"{counted(run.graded, 'submission')} graded again.")
        click.echo(score_changes_text(run.score_changes).plain, nl=False)
    click.echo(f"{name} is released.")
