"""The arguments and options that several commands take."""

from pathlib import Path

import click


def _pairs(_context: object, _option: object, given: tuple[str, ...]) -> dict[str, str]:
    pairs = [text.partition("=") for text in given]
    if not all(old.strip() and sign for old, sign, _ in pairs):
        raise click.BadParameter("write the question's old name, =, and its new name.")
    return {old.strip(): new.strip() for old, _, new in pairs}


folder_argument = click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
rename_option = click.option(
    "--rename",
    multiple=True,
    metavar="OLD=NEW",
    callback=_pairs,
    help="Say which question a marked one has become, when grade asks.",
)
roster_option = click.option(
    "--roster",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="The course's people, with an optional `role` column. Default: the last, or roster.csv.",
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Grade on this dask.distributed cluster."
)
