import click


@click.command("new", short_help="Start an assignment from a working example.")
@click.argument("name")
def command(name: str) -> None:
    """Start solutions/NAME/ in this folder, from an example that builds and audits clean.

    It holds the source notebook, answers.toml for the audit, and settings.toml for limits and the
    due date. No existing file is changed.
    """
    from autograder.scaffold import new_assignment

    source = new_assignment(name)
    click.echo(
        f"Started {source}, with answers.toml and settings.toml beside it.\n"
        "Edit it in Jupyter, then:\n\n"
        f"    autograder audit {name}\n"
        "    autograder build"
    )
