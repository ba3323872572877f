"""Harmless substitutes for what a notebook expects and grading lacks: Otter, Colab, a keyboard."""

import builtins
import getpass
import pdb
import re
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

# Enough for "press Enter to go on", and an end to a loop that keeps asking.
_BLANK_ANSWERS = 20
_NEEDS_A_SCREEN = re.compile("tk|qt|gtk|wx|macosx|nbagg|webagg|notebook|ipympl|widget", re.I)


class _Nothing:
    """Accepts any call or attribute, and shows nothing."""

    def __call__(self, *args: Any, **kwargs: Any) -> "_Nothing":
        return self

    def __getattr__(self, name: str) -> "_Nothing":
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def _ipython_display_(self) -> None:
        pass


def _stub(name: str) -> ModuleType:
    module = ModuleType(name)
    vars(module).update(__getattr__=_Nothing().__getattr__, __path__=[])
    module.__spec__ = ModuleSpec(name, None, is_package=True)
    return module


class _ColabFinder:
    """Supplies `google.colab` only on demand: notebooks look for it in `sys.modules`."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name == "google" or f"{name}.".startswith(("google.colab.", "otter.")):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return None if spec.name == "google" else _stub(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ == "google.colab":
            import_module("google.colab.files")
        elif module.__name__ == "google.colab.files":
            vars(module)["upload"] = _upload


def _upload(*args: Any, **kwargs: Any) -> dict[str, bytes]:
    """Colab's `files.upload`: it gives the folder's files, which are what a student would pick."""
    # Notebooks take the first file, so tables come first.
    files = sorted(Path().iterdir(), key=lambda path: (path.suffix != ".csv", path.name))
    return {path.name: path.read_bytes() for path in files if path.is_file()}


def keep_plots_inline() -> None:
    """Ignore a notebook's request for a backend that needs a screen, since there is none."""
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        switch = pyplot.switch_backend
        vars(pyplot)["switch_backend"] = lambda name: (
            None if _NEEDS_A_SCREEN.search(str(name)) else switch(name)
        )


def install(namespace: dict[str, Any], note: Callable[[str], None]) -> None:
    # The engine decides when a question is tested, so `grader.check` has nothing to do.
    sys.modules["otter"] = namespace["otter"] = _stub("otter")
    namespace["grader"] = _Nothing()
    sys.meta_path.append(_ColabFinder())
    asked = 0

    def no_answer(prompt: object = "", stream: object = None) -> str:
        nonlocal asked
        asked += 1
        note("Nobody can type while a notebook is graded, so input() got an empty line.")
        if asked > _BLANK_ANSWERS:
            raise EOFError("nobody can answer input() while a notebook is graded")
        return ""

    builtins.input = getpass.getpass = no_answer
    sys.breakpointhook = pdb.set_trace = lambda *args, **kwargs: None
    pdb.Pdb.set_trace = lambda *args, **kwargs: None  # type: ignore[method-assign]
