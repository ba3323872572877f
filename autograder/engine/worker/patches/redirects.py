"""Redirects paths from a student's laptop or Drive to the assignment's files."""

import builtins
import functools
import io
import os
import re
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

from autograder.engine.system.scratch import HOME
from autograder.engine.worker.patches.temporary import replace_function

_ELSEWHERE = re.compile(r"[/\\~]|\.\.[/\\]|[A-Za-z]:")


class Redirects:
    def __init__(self, folder: Path, files: Iterable[str], note: Callable[[str], None]) -> None:
        self.folder = folder
        self.note = note
        self.by_name: dict[str, list[str]] = {}
        for file in files:
            self.by_name.setdefault(file.rpartition("/")[2].lower(), []).append(file)

    def install(self) -> None:
        builtins.open = io.open = self._wrap_open(io.open)
        # `np.loadtxt` holds on to the original.
        datasource = import_module("numpy.lib._datasource")
        vars(datasource)["open"] = self._wrap_open(datasource.open)
        replace_function(os, "stat", self._wrap_stat)
        os.chdir = self._wrap_chdir(os.chdir)

    def _find(self, path: object) -> str | None:
        """The assignment's file that shares the longest ending with `path`, if just one does."""
        if not isinstance(path, str | os.PathLike):
            return None
        parts = re.split(r"[/\\]+", os.fsdecode(path).lower())
        # A browser numbers a file that it downloads twice: `pima (1).csv`.
        original = re.sub(r" ?\(\d+\)(?=\.\w+$)", "", parts[-1])
        matches = self.by_name.get(parts[-1]) or self.by_name.get(original, [])
        if len(matches) > 1:
            whole = [m for m in matches if m.lower().split("/") == parts[-m.count("/") - 1 :]]
            matches = sorted(whole, key=len)[-1:]
        return matches[0] if matches else None

    def _wrap_open(self, real: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(real)
        def open_file(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
            try:
                return real(file, mode, *args, **kwargs)
            except OSError:
                found = self._find(file)
                if found is None or set(mode) & set("wax+"):
                    raise
            opened = real(str(self.folder / found), mode, *args, **kwargs)
            self.note(f"`{file}` isn't on the grader, so we read the assignment's `{found}`.")
            return opened

        return open_file

    def _wrap_stat(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def stat(path: Any, **kwargs: Any) -> Any:
            try:
                return real(path, **kwargs)
            except OSError:
                found = self._find(path)
                if found is None or not _ELSEWHERE.match(os.fsdecode(path)):
                    raise
                # In a folder of its own, a notebook may be asking whether it has made a copy yet.
                parent = os.path.dirname(os.fsdecode(path))
                if Path(parent).is_relative_to(self.folder.parent) and os.path.isdir(parent):
                    raise
            return real(self.folder / found, **kwargs)

        return stat

    def _wrap_chdir(self, real: Callable[[Any], None]) -> Callable[..., None]:
        @functools.wraps(real)
        def chdir(path: Any) -> None:
            if isinstance(path, int) or self._is_ours(Path(os.fsdecode(path))):
                real(path)
            else:
                self.note(f"We stayed in the assignment's folder instead of moving to `{path}`.")

        return chdir

    def _is_ours(self, path: Path) -> bool:
        scratch, target = self.folder.parent, path.resolve()
        # The scratch folder is the notebook's /tmp, but it is not what ".." meant on a laptop.
        if target == scratch:
            return path.is_absolute()
        return target.is_dir() and scratch in target.parents and target != scratch / HOME
