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
@click.option("--serve", is_flag=True, help="Serve a sample course, with a link for each role.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="For --serve. Default: any.")
def command(out: Path, serve: bool, port: int) -> None:
    """Build the supervised-learning assignment, make up a class, and grade it.

    The submissions are right, differently right, subtly wrong, broken or unreadable, and each is
    named for what it shows. No file of yours is overwritten.
    """
    if serve:
        _serve(out, port)
        return
    from autograder.cli.progress import progress_bar
    from autograder.cli.summary import print_summary
    from autograder.demo import run_demo
    from autograder.gradebook import Gradebook

    click.echo(f"Building supervised-learning and a sample class in {out}", err=True)
    with progress_bar() as advance:
        run = run_demo(out, progress=advance)
    with Gradebook(out) as book:
        print_summary(book, run)


def _serve(out: Path, port: int) -> None:
    from autograder.cli.serve_command import wait_for_stop
    from autograder.demo.served import serve_demo

    click.echo(f"Building a sample course in {out}", err=True)
    with serve_demo(out, port) as links:
        lines = [f"{role.capitalize():<11} {link}" for role, link in links.items()]
        lines.append(f"The student can hand in any notebook from {out / 'submissions'}.")
        wait_for_stop("\n".join(lines))
