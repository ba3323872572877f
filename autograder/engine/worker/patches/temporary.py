"""Stands in for a /tmp of the notebook's own, where there are no namespaces to give it one."""

import builtins
import errno
import functools
import io
import os
import re
import shutil
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from autograder.engine.worker.patches.on_import import on_import

_TMP = re.compile(r"/+tmp(?=/|$)")
_IN_CODE = re.compile(r"""(?<![\w./-])/tmp(?:/[^\s'";|&<>]*|(?![\w.-]))""")
# By module: the functions that take paths, and how many of their first arguments may be one.
_TAKE_PATHS = {
    "os": {
        **dict.fromkeys(("open", "stat", "lstat", "access", "mkdir", "rmdir", "chdir"), 1),
        **dict.fromkeys(("listdir", "scandir", "remove", "unlink", "truncate"), 1),
        **dict.fromkeys(("rename", "replace", "link", "symlink"), 2),
    },
    "io": {"open": 1},
    "sqlite3": {"connect": 1},
    "torch": {"save": 2},
}


class TemporaryFolder:
    """Turns each path under /tmp into one under `folder`, but for those of the installation."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        ours = str(Path(__file__).parents[4])
        self.kept = tuple(f"{each}/" for each in (folder, sys.prefix, ours, *sys.path) if each)

    def install(self) -> None:
        for module, functions in _TAKE_PATHS.items():
            on_import(module, functools.partial(self._wrap_all, functions))
        builtins.open = io.open
        vars(import_module("numpy.lib._datasource"))["_file_openers"]._file_openers[None] = io.open

    def moved(self, path: Any) -> Any:
        text = os.fspath(path) if isinstance(path, str | os.PathLike) else None
        if not isinstance(text, str) or not (found := _TMP.match(text)):
            return path
        # `makedirs` and `resolve` ask about each folder on the way to a kept one.
        on_the_way = text[found.end() :].strip("/") and any(
            each.startswith(f"{text.rstrip('/')}/") for each in self.kept
        )
        if on_the_way or text.startswith(self.kept):
            return path
        return f"{self.folder}{text[found.end() :]}"

    def in_code(self, code: str) -> str:
        """A shell command or a cell, with each path that it spells out moved."""
        return _IN_CODE.sub(lambda found: str(self.moved(found[0])), code)

    def _wrap_all(self, functions: dict[str, int], module: Any) -> None:
        for name, count in functions.items():
            replace_function(module, name, functools.partial(self._wrap, count))

    def _wrap(self, count: int, real: Callable[..., Any]) -> Callable[..., Any]:
        def moved(*arguments: Any, **keywords: Any) -> Any:
            return real(*map(self.moved, arguments[:count]), *arguments[count:], **keywords)

        return moved


def move_by_copying() -> None:
    """Let a file move to another folder under the first Landlock, which refuses that."""

    def wrap(real: Callable[..., None]) -> Callable[..., None]:
        def move(src: Any, dst: Any, **keywords: Any) -> None:
            try:
                real(src, dst, **keywords)
            except OSError as error:
                if error.errno != errno.EXDEV or keywords:
                    raise
                # A copy beside the target leaves it to the real call to refuse or replace.
                copy = f"{os.fsdecode(dst).rstrip('/')}.moving"
                is_folder = os.path.isdir(src) and not os.path.islink(src)
                if is_folder:
                    shutil.copytree(os.fsdecode(src), copy, symlinks=True)
                else:
                    shutil.copy(os.fsdecode(src), copy, follow_symlinks=False)
                real(copy, dst)
                shutil.rmtree(src) if is_folder else os.unlink(src)

        return move

    for name in ("rename", "replace"):
        replace_function(os, name, wrap)


def replace_function(module: Any, name: str, wrap: Callable[[Any], Callable[..., Any]]) -> None:
    """Wrap a module's function, which keeps its name and its place in the `os.supports_*` sets."""
    real = getattr(module, name)
    setattr(module, name, wrapped := functools.wraps(real)(wrap(real)))
    for features in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if real in features:
            features.add(wrapped)
