"""`autograder build`"""

from pathlib import Path

import click


@click.command("build")
@click.argument("sources", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write student/, handout.zip and autograder.zip here.",
)
def command(sources: tuple[Path, ...], out: Path | None) -> None:
    """Turn source notebooks into handouts and bundles of tests.

    With no SOURCES, builds each solutions/NAME/NAME.ipynb into assignments/NAME/ and dist/NAME/.
    Without PyTorch, that leaves out the assignments that need it, and says so.
    A build stops, and changes nothing, if the solution doesn't earn full marks or would leak.
    """
    from autograder.build import build_each

    for built in build_each(sources, out):
        questions = built.assignment.questions
        cases = [case for question in questions for case in question.cases]
        click.echo(
            f"Built {built.assignment.name}. Questions: {len(questions)}, "
            f"points: {sum(question.points for question in questions):g}, "
            f"tests: {len(cases)} ({sum(case.hidden for case in cases)} hidden)."
        )
        click.echo(f"  for students: {built.handout} (unpacked in {built.student})")
        click.echo(f"  for grading:  {', '.join(map(str, (built.bundle, *built.pdfs)))}")
        for note in built.notes:
            click.echo(f"  note: {note}")
