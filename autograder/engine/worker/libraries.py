"""Loading the assignment's libraries once, for every fork to share."""

import contextlib
import sys
from collections.abc import Iterable
from importlib import import_module, resources
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from autograder.engine.worker.runner import Runner

# Importing these changes behaviour, starts threads that a fork would lose, or is stubbed anyway.
_NEVER_PRELOADED = (
    "sklearn.experimental.", "otter.", "google.colab.", "tensorflow.", "keras.", "jax.", "polars.",
    "this.", "antigravity.", "__main__.",
)  # fmt: skip


def preload(imports: Iterable[str]) -> None:
    for name in imports:
        if not f"{name}.".startswith(_NEVER_PRELOADED):
            # The cell that imports it will fail in the same way, and say so.
            with contextlib.suppress(Exception):
                import_module(name)


def warm_up(runner: "Runner") -> None:
    """Rehearse on toy data. Libraries import, compile and cache much on their first call."""
    script = resources.files(__package__).joinpath("rehearsal.ipy").read_text()
    cells = [cell.partition("\n") for cell in script.split("# %% ")[1:]]
    runner.rehearse([source for module, _, source in cells if module in sys.modules])
