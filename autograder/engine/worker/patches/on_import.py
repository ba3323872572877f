"""Patches a library once it is imported, whether by the warm server or by the notebook."""

import sys
from collections import defaultdict
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

Patch = Callable[[Any], object]
_waiting: defaultdict[str, list[Patch]] = defaultdict(list)


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _waiting else None
        if spec is None or spec.loader is None:
            return None
        load = spec.loader.exec_module

        def load_and_patch(module: Any) -> None:
            load(module)
            for patch in _waiting.pop(name, ()):
                patch(module)

        vars(spec.loader)["exec_module"] = load_and_patch
        return spec


_finder = _Finder()


def on_import(name: str, patch: Patch) -> None:
    """Call `patch` with this module, now if it is loaded and otherwise when it is."""
    if name in sys.modules:
        patch(sys.modules[name])
        return
    _waiting[name].append(patch)
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
