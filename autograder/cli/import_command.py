"""`autograder import`"""

import shlex
from pathlib import Path

import click


@click.command("import")
@click.argument(
    "notebooks",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write the new sources here instead of solutions/NAME/.",
)
def command(notebooks: tuple[Path, ...], out: Path | None) -> None:
    """Convert nbgrader source notebooks.

    Each keeps its solutions, hidden tests, points and manually graded questions, and takes along
    the files that it uses. Nothing is overwritten. Otter's notebooks need no converting.
    """
    from autograder.build import import_nbgrader

    for notebook in notebooks:
        imported = import_nbgrader(notebook, out)
        click.echo(f"Wrote {imported.source}. Points: {imported.points:g}.")
        if imported.copied:
            click.echo(f"  copied for students: {', '.join(imported.copied)}")
        if imported.left:
            click.echo(f"  not copied, since it doesn't name them: {', '.join(imported.left)}")
        click.echo(f"  next: autograder build {shlex.quote(str(imported.source))}")
