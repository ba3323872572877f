from pathlib import Path
from typing import Any

import click

from autograder.cli.options import rename_option, scheduler_option

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _only_one(_context: object, _option: object, given: tuple[Path, ...]) -> Path | None:
    if len(given) > 1:
        raise click.BadParameter("only one file can be in force. Put all the rows in one.")
    return given[0] if given else None


@click.command("grade", short_help="Grade a class's submissions.")
@click.argument("assignment")
@click.argument("submissions", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--out",
    required=True,
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="The folder for grades.csv, the results and the pages.",
)
@click.option(
    "--jobs",
    metavar="N",
    type=click.IntRange(min=1),
    help="How many submissions run at once. [default: one per core]",
)
@click.option(
    "--cell-timeout",
    metavar="SECONDS",
    type=float,
    help="The time limit for a cell, and for a test if it is lower than theirs.",
)
@click.option(
    "--roster",
    type=FILE,
    multiple=True,
    callback=_only_one,
    help="A class list or LMS gradebook, to see who is missing.",
)
@click.option(
    "--extensions",
    type=FILE,
    multiple=True,
    callback=_only_one,
    help="A table of students' own due dates.",
)
@click.option(
    "--settings",
    type=FILE,
    multiple=True,
    help="A TOML file of limits or a late policy, over the assignment's. May be repeated.",
)
@click.option(
    "--reset-settings", is_flag=True, help="Forget what --settings and --cell-timeout gave earlier."
)
@rename_option
@click.option("--regrade", is_flag=True, help="Run every submission again, changed or not.")
@click.option(
    "--replace",
    "replace_namesakes",
    is_flag=True,
    help="Let these files replace earlier submissions of the same name.",
)
@click.option("--drop", multiple=True, metavar="STUDENT", help="Take a submission out of DIR.")
@click.option(
    "--keep-both",
    multiple=True,
    metavar="STUDENT",
    help="Say that STUDENT and their namesake are different people.",
)
@scheduler_option
@click.option(
    "--no-sandbox", is_flag=True, help="Run student code unconfined, with all of your access."
)
def command(
    assignment: str,
    submissions: tuple[Path, ...],
    out: Path,
    settings: tuple[Path, ...],
    no_sandbox: bool,
    **options: Any,
) -> None:
    """Grade SUBMISSIONS, and write grades.csv, a feedback page each and a class report.

    ASSIGNMENT is a name in this course, a source notebook, or an autograder.zip (ours or
    Otter's). SUBMISSIONS are notebooks, scripts, zips, folders of those, or a download as it
    comes from Canvas, Moodle, Blackboard, Brightspace, Gradescope or GitHub Classroom.

    Run it again with the same --out after a stop, a fixed test or late work: it redoes only what
    changed, keeps every mark, and remembers --roster and --extensions. Each setting keeps the value
    that it was last given, by the assignment, --settings or --cell-timeout. Leave out
    SUBMISSIONS to work only on what DIR already holds.
    """
    from autograder.cli.progress import progress_bar
    from autograder.cli.summary import print_summary
    from autograder.gradebook import Gradebook
    from autograder.grading import grade

    try:
        with progress_bar() as advance:
            run = grade(
                assignment,
                submissions,
                out,
                sandbox="off" if no_sandbox else "require",
                settings=[*settings],
                progress=advance,
                waiting=lambda: click.echo(
                    f"Waiting for another run to finish in {out}.", err=True
                ),
                **options,
            )
    except KeyboardInterrupt:
        click.echo("Stopped. What was graded is saved, and the same command goes on.", err=True)
        raise SystemExit(130) from None
    with Gradebook(out) as book:
        print_summary(book, run)
