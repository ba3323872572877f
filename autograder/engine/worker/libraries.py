"""Loading the assignment's libraries once, for every fork to share."""

import contextlib
import re
import sys
from collections.abc import Iterable
from importlib import import_module, resources
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.engine.sandbox.syscalls import call
from autograder.engine.worker.notebook.process_state import has_threads
from autograder.engine.worker.patches import caches

if TYPE_CHECKING:
    from autograder.engine.worker.runner import Runner

# Importing these changes behaviour, is known to start threads, or is stubbed anyway.
_NEVER_PRELOADED = (
    "sklearn.experimental.", "otter.", "google.colab.", "tensorflow.", "keras.",
    "this.", "antigravity.", "__main__.",
)  # fmt: skip
_HEAP = re.compile(r"^(\w+)-(\w+) rw-p \w+ 00:00 0 *(?:\[heap\])?$", re.MULTILINE)
_HUGE, _MADV_COLLAPSE = 2**21, 25


def preload(imports: Iterable[str], *, to_fork: bool) -> str:
    """Import these modules, or stop at one that starts a thread and return its name."""
    for name in imports:
        if not f"{name}.".startswith(_NEVER_PRELOADED):
            # The cell that imports it will fail in the same way, and say so.
            with contextlib.suppress(Exception):
                import_module(name)
            if to_fork and has_threads():
                return name
    return ""


def warm_up(runner: "Runner") -> None:
    """Run the libraries on toy data, since they import, compile and cache much on a first call."""
    caches.install()
    script = resources.files(__package__).joinpath("warm_up.ipy").read_text()
    cells = [cell.partition("\n") for cell in script.split("# %% ")[1:]]
    runner.run_and_forget([source for module, _, source in cells if module in sys.modules])
    _use_huge_pages()


def _use_huge_pages() -> None:
    # A fork copies the page tables, and with huge pages there are 512 times fewer entries.
    for match in _HEAP.finditer(Path("/proc/self/maps").read_text()):
        start, end = (int(address, 16) for address in match.groups())
        for page in range(-(-start // _HUGE) * _HUGE, end - _HUGE + 1, _HUGE):
            with contextlib.suppress(OSError):  # Before Linux 6.1, or where a range is untouched.
                call("madvise", page, _HUGE, _MADV_COLLAPSE)
