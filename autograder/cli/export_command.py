from pathlib import Path

import click


@click.command("export", short_help="Fill a column of your LMS's gradebook.")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--gradebook",
    required=True,
    metavar="FILE.csv",
    type=click.Path(path_type=Path),
    help="Your gradebook, as Canvas or Blackboard exports it, or Moodle's grading worksheet.",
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
def command(folder: Path, gradebook: Path, column: str, out: Path, points: float | None) -> None:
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
        lines += [f"- {person}: {why}" for person, why in done.skipped]
    if done.unmatched:
        lines.append(f"Submissions that match no single row ({len(done.unmatched)}):")
        lines += [f"- {student}" for student in done.unmatched]
    rows = done.filled + len(done.skipped)
    lines += [*done.notices, f'Filled {done.filled} of {rows} rows of "{done.column}": {done.path}']
    if done.feedback:
        lines.append(f"Feedback pages: {done.feedback}")
    for line in lines:
        click.echo(one_line(line, 2000))
