from pathlib import Path

import click


@click.command("demo", short_help="Build a sample assignment and grade a made-up class.")
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    default="autograder-demo",
    show_default=True,
    help="The folder for the course, the submissions and their grades.",
)
def command(out: Path) -> None:
    """Build the supervised-learning assignment, make up a class, and grade it.

    The submissions are right, differently right, subtly wrong, broken or unreadable, and each is
    named for what it shows. No file of yours is overwritten.
    """
    from autograder.cli.progress import progress_bar
    from autograder.cli.summary import print_summary
    from autograder.demo import run_demo
    from autograder.gradebook import Gradebook

    click.echo(f"Building supervised-learning and a sample class in {out}", err=True)
    with progress_bar() as advance:
        run = run_demo(out, progress=advance)
    with Gradebook(out) as book:
        print_summary(book, run)
