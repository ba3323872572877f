"""Before-and-after pictures that show whether a shortcut was safe to take."""

import contextlib
import hashlib
import os
import threading
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import psutil

from autograder.engine.scratch import listing
from autograder.engine.worker.children import has_children


def of_process(scratch: Path) -> tuple[object, ...]:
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


def of_namespace(namespace: dict[str, Any]) -> dict[str, object]:
    """Differs when a test rebinds a name or changes its value."""
    return {
        name: (id(value), _digest(value))
        for name, value in list(namespace.items())
        if not name.startswith("_") and name not in ("In", "Out", "exit", "quit", "get_ipython")
    }


def _digest(value: object) -> object:
    if isinstance(value, ModuleType):
        return None
    with contextlib.suppress(Exception):
        return hashlib.sha256(cloudpickle.dumps(value)).digest()
    # A generator can't be pickled, and a test may well have used it up.
    return object() if hasattr(value, "__next__") and not hasattr(value, "closed") else None
