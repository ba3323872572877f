from pathlib import Path

import click

from autograder.cli.options import folder_argument

PAIRS_SHOWN = 20


@click.command("similar", short_help="List the pairs of submissions that may be copies.")
@folder_argument
def command(folder: Path) -> None:
    """Write DIR/similar.csv, and a side-by-side page for each pair that deserves a look.

    DIR is the folder given to `autograder grade --out`. Code, written answers and saved outputs are
    compared question by question, and a match counts by how rare it is in the class. It is
    evidence for a person: no grade changes, and no student's page shows it.
    """
    from autograder.report import find_similar, one_line
    from autograder.report.copied_work import TABLE
    from autograder.report.text import counted

    pairs = find_similar(folder)
    for pair in pairs[:PAIRS_SHOWN]:
        students = f"{one_line(pair.student_a)} and {one_line(pair.student_b)}"
        click.echo(f"{students} ({pair.strength}): {one_line(', '.join(pair.alike_in), 100)}")
        click.echo(f"  {folder / pair.page}")
    if rest := pairs[PAIRS_SHOWN:]:
        click.echo(f"and {len(rest):,} more")
    found = f"{counted(len(pairs), 'pair')} to look at" if pairs else "No pair stands out"
    click.echo(f"{found}: {folder / TABLE}")
