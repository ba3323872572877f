"""Has the checks see the student's modules as last saved, and the export include them."""

import contextlib
import functools
import importlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import otter


def export_with(paths: Sequence[str]) -> None:
    export = otter.Notebook.export

    @functools.wraps(export)
    def export_with_modules(grader: Any, *args: Any, files: Any = None, **options: Any) -> Any:
        listed = [Path(file) for file in files or ()]
        missing = [p for p in paths if not any(map(Path(p).is_relative_to, listed))]
        files = [*(files or ()), *filter(os.path.exists, missing)]
        return export(grader, *args, files=files, **options)

    otter.Notebook.export = export_with_modules


class Reloader:
    """Reloads the modules before a check, if one was edited and `%autoreload` is not in use."""

    def __init__(self, shell: Any, paths: Sequence[str]) -> None:
        self.shell, self.files = shell, [Path(path).resolve() for path in paths]
        # What each file held when it was last imported.
        self.saved: dict[Path, bytes] = {}
        shell.events.register("pre_run_cell", self.before)
        shell.events.register("post_run_cell", self.after)

    def after(self, result: Any = None) -> None:
        for file in self._loaded().keys() - self.saved.keys():
            self.saved[file] = file.read_bytes()

    def before(self, info: Any) -> None:
        extensions = self.shell.extension_manager.loaded
        if "grader." not in info.raw_cell or any("autoreload" in name for name in extensions):
            return
        for file, module in self._loaded().items():
            if (text := file.read_bytes()) != self.saved.get(file, text):
                try:
                    self._reload(module)
                except Exception:
                    print(f"{file.name} can't be imported, so this checks its earlier version.")
                    self.shell.showtraceback()
                else:
                    self.saved[file] = text

    def _loaded(self) -> dict[Path, ModuleType]:
        stems = {file.stem for file in self.files}
        alike = (m for name, m in list(sys.modules.items()) if name.rpartition(".")[2] in stems)
        found = {Path(getattr(m, "__file__", None) or "").resolve(): m for m in alike}
        return {file: found[file] for file in self.files if file in found and file.exists()}

    def _reload(self, module: ModuleType) -> None:
        # Python would trust its compiled copy after an edit of the same size in the same second.
        with contextlib.suppress(OSError, AttributeError, TypeError):
            os.remove(module.__spec__.cached)  # type: ignore[union-attr, arg-type]
        old = dict(vars(module))
        new = vars(importlib.reload(module))
        defined = {id(v): name for name, v in old.items() if isinstance(v, FunctionType | type)}
        for names in (self.shell.user_ns, *map(vars, self._loaded().values())):
            for name, value in list(names.items()):
                is_imported = not name.startswith("__") and name in old and old[name] is value
                if (original := name if is_imported else defined.get(id(value))) in new:
                    names[name] = new[original]
