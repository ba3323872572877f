"""The command line. Each command parses, makes one call of the Python API, and prints."""

import atexit
import gc
from importlib import import_module
from typing import Any

import click

from autograder.errors import AutograderError
from autograder.version import __version__

# Each is a module of this package that defines `command`.
COMMANDS = (
    "new",
    "import",
    "build",
    "audit",
    "grade",
    "review",
    "similar",
    "export",
    "serve",
    "release",
    "token",
    "check",
    "demo",
)


class Commands(click.Group):
    """Imports each command on demand, and shows an `AutograderError` as a plain message."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}_command").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AutograderError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Build notebook homework for machine-learning courses, and grade it."""
    # The command owns the process, so it can tune the collector. Most of a short command is
    # imports, which make no garbage.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
