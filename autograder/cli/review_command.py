"""`autograder review`."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import click

from autograder.cli.options import folder_argument


@click.command("review")
@folder_argument
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    help="Default: the last one, or any free one.",
)
@click.option("--marker", metavar="NAME", help="The author of your marks. Default: your login.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def command(folder: Path, port: int, marker: str | None, no_browser: bool) -> None:
    """Mark written answers and plots, and override scores, in a browser.

    DIR is the folder that `autograder grade --out` wrote. Each mark is saved as you make it, and
    grades.csv, the feedback pages and the class report follow. The page is served to this machine
    only, and only at the address printed.
    """
    import webbrowser

    from autograder.web import serve_review

    with serve_review(folder, port, marker) as review, suppress(KeyboardInterrupt):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        click.echo(f"Marking at {review.url}\nPress Ctrl-C to stop. Marks are saved as you go.")
        if not no_browser and _has_browser():
            address = (review.single_use_url,)
            threading.Thread(target=webbrowser.open, args=address, daemon=True).start()
        while True:
            time.sleep(3600)


def _has_browser() -> bool:
    """Whether to open a browser. Without a display, Linux would start one in this terminal."""
    return sys.platform != "linux" or any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
