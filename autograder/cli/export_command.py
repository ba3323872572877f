import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from autograder.cli.options import folder_argument

LINES_SHOWN = 10


@click.command("export", short_help="Fill a column of your LMS's gradebook.")
@folder_argument
@click.option(
    "--gradebook",
    required=True,
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Your gradebook, as Canvas, Blackboard or Brightspace exports it, or Moodle's "
    "grading worksheet. CSV or .xlsx.",
)
@click.option("--column", required=True, metavar="TITLE", help="The column to fill.")
@click.option(
    "--out",
    required=True,
    metavar="FILLED.csv",
    type=click.Path(path_type=Path),
    help="The file to upload. The feedback pages go beside it, in FILLED-feedback.zip.",
)
@click.option("--points", type=float, help="What the column is out of, if the file does not say.")
@click.option("--list-all", is_flag=True, help="Name every student, however long the lists are.")
def command(
    folder: Path, gradebook: Path, column: str, out: Path, points: float | None, list_all: bool
) -> None:
    """Copy your gradebook with one column filled from the grades in DIR.

    Grades are scaled to the column's points, and every other cell stays as it was. Students who
    are missing, not graded, not fully marked or excused are left alone, and listed.
    """
    from autograder.exporting import export
    from autograder.report import one_line

    done = export(folder, gradebook, column, out, points=points)
    lines = []
    if done.skipped:
        lines.append(f"Not filled ({len(done.skipped)}):")
        lines += _by_reason(((f"- {who}: {why}", why) for who, why in done.skipped), list_all)
    if done.unmatched:
        lines.append(f"Submissions that match no single row ({len(done.unmatched)}):")
        lines += _by_reason(((f"- {student}", "no row") for student in done.unmatched), list_all)
    rows = done.filled + len(done.skipped)
    lines += _by_reason(((n, n.partition(": ")[2]) for n in done.notices), list_all)
    lines.append(f'Filled {done.filled} of {rows} rows of "{done.column}": {done.path}')
    if done.feedback:
        lines.append(f"Feedback pages: {done.feedback}")
    for line in lines:
        click.echo(one_line(line, 2000))


def _by_reason(lines: Iterable[tuple[str, str]], list_all: bool) -> Iterator[str]:
    """Given (line, reason), the first few lines of each kind of reason, and a count of the rest."""
    kinds = defaultdict(list)
    for line, reason in lines:
        kinds[re.split(r"[:;(]", reason)[0].strip()].append(line)
    for kind, alike in kinds.items():
        shown = len(alike) if list_all or len(alike) <= 2 * LINES_SHOWN else LINES_SHOWN
        yield from alike[:shown]
        if rest := len(alike) - shown:
            yield f"- and {rest:,} more: {kind}. --list-all names them."
