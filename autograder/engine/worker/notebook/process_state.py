"""Shows whether given cells left anything behind that a fork could not inherit."""

import os
import threading
from pathlib import Path

import psutil

from autograder.engine.system.children import has_children
from autograder.engine.system.scratch import listing


def process_state(scratch: Path) -> tuple[object, ...]:
    """What a fork would lose, or share with its siblings. Linux only."""
    process = psutil.Process()
    # matplotlib opens its fonts anew in each fork.
    fonts = [file for file in process.open_files() if file.path.endswith((".ttf", ".otf"))]
    return (
        threading.active_count(),
        has_children(),
        process.num_fds() - len(fonts),
        Path("/proc/self/maps").read_bytes().count(b" rw-s "),
        os.getcwd(),
        listing(scratch),
        sorted(scratch.rglob("*")),
    )
