"""Imports a student's modules a statement at a time, so that an error costs only what needs it."""

import __future__

import ast
import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from autograder.engine.worker.notebook import tracebacks
from autograder.source.module_repair import module_text, repaired

# Of the time limit in force: what a statement may take, and what each may after one was stopped.
_FIRST_SHARE, _LATER_SHARE = 0.75, 0.02


class StudentModules:
    """Finds the modules. `expected` has each one's path, and the names that its starter defines."""

    def __init__(self, note: Callable[[str], None]) -> None:
        self.note = note
        self.seconds = 0.0
        self.expected: Mapping[str, Mapping[str, bool]] = {}

    def install(
        self, folder: Path, expected: Mapping[str, Mapping[str, bool]], seconds: float
    ) -> None:
        self.expected, self.seconds = expected, seconds
        tracebacks.module_paths = {str(folder / path): path for path in expected}
        if expected:
            sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not any(name.rpartition(".")[2] in each for each in self.expected):
            return None
        spec = PathFinder.find_spec(name, path, target)
        if (
            spec is None
            or (file := os.path.abspath(spec.origin or "")) not in tracebacks.module_paths
        ):
            return None
        spec.loader = _Loader(name, file, self)
        return spec


class _Loader(SourceFileLoader):
    def __init__(self, name: str, file: str, modules: StudentModules) -> None:
        super().__init__(name, file)
        self.modules, self.shown_path = modules, tracebacks.module_paths[file]

    def exec_module(self, module: ModuleType) -> None:
        text, _ = repaired(module_text(self.get_data(self.path)))
        flags, share = 0, _FIRST_SHARE
        for index, node in enumerate(ast.parse(text, self.path).body):
            if index and isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                continue  # Compiled alone, a string would become the docstring.
            code = compile(ast.Module([node], []), self.path, "exec", flags, dont_inherit=True)
            flags |= code.co_flags & __future__.annotations.compiler_flag
            try:
                with _stopped_after(self.modules.seconds * share):
                    exec(code, vars(module))
            except MemoryError:
                raise
            except _TooSlow:
                share = _LATER_SHARE
                self._skipped(node.lineno, "took too long and was stopped")
            except SyntaxError:  # The submission's notes have it already.
                pass
            except (Exception, SystemExit) as error:
                said = tracebacks.describe(error).partition("\n")[0][:300].rstrip(".")
                self._skipped(node.lineno, f"raised {type(error).__name__}: {said}".rstrip(": "))
        # `from module import a, b` must give `b` even if `a` is gone.
        for name, is_variable in self.modules.expected[self.shown_path].items():
            vars(module).setdefault(name, ... if is_variable else _missing(name, self.shown_path))

    def _skipped(self, line: int, what: str) -> None:
        self.modules.note(f"{self.shown_path}, line {line}, {what}. The rest of it was imported.")


def _missing(name: str, path: str) -> Callable[..., NoReturn]:
    def missing(*args: Any, **kwargs: Any) -> NoReturn:
        raise NameError(f"`{name}` is not defined in {path}")

    return missing


class _TooSlow(BaseException):
    pass


@contextlib.contextmanager
def _stopped_after(seconds: float) -> Iterator[None]:
    """Raise `_TooSlow` after this much processor time, unless an outer import is counting."""
    is_main = threading.current_thread() is threading.main_thread()
    if sys.platform == "win32" or not is_main or signal.getitimer(signal.ITIMER_PROF)[0]:
        yield
        return

    def stop(*_: object) -> NoReturn:
        raise _TooSlow

    before = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)
