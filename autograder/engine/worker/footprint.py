"""Before-and-after pictures that show whether a shortcut was safe to take."""

import os
import sys
import threading
from pathlib import Path
from types import GeneratorType
from typing import Any

import psutil

from autograder.engine.scratch import listing
from autograder.engine.worker.children import has_children
from autograder.engine.worker.fingerprint import Fingerprint, Opaque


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
    """Differs when a test rebinds a name, changes its value or leaves a figure open."""
    return {"<figures>": open_figures()} | {
        name: (id(value), _digest(name, namespace))
        for name, value in list(namespace.items())
        if not name.startswith("_") and name not in ("exit", "quit")
    }


def open_figures() -> list[int]:
    """`plt.plot` draws on the last of these, though no name leads to it."""
    helpers = sys.modules.get("matplotlib._pylab_helpers")
    return list(helpers.Gcf.figs) if helpers else []


def _digest(name: str, namespace: dict[str, Any]) -> object:
    try:
        return Fingerprint([name], namespace).digest
    except Opaque:
        # A test may well have used up a generator.
        return object() if isinstance(namespace[name], GeneratorType) else None
