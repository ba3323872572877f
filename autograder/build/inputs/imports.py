"""The installed libraries that an assignment imports."""

import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec

from autograder.model.assignment import Assignment
from autograder.source.imports import named_imports

CHECKS = "autograder.checks"

# pandas and IPython import Matplotlib on the notebook's behalf.
_DRAWS = re.compile(r"^%matplotlib|\.(?:plot|hist|boxplot)[.(]", re.MULTILINE)
# Importing these does something, or the grader stands in for them.
_NEVER_PRELOADED = ("this", "antigravity", "turtle", "tkinter", "__main__", "otter", "autograder")


def uses_checks(code: str) -> bool:
    return any(f"{name}.".startswith(f"{CHECKS}.") for name in named_imports(code))


def installed_imports(sources: Iterable[str], local: Iterable[str] = ()) -> tuple[str, ...]:
    """The installed modules that this code imports. `local` names the files in its folder."""
    code = "\n".join(sources)
    names = named_imports(code) | ({"matplotlib.pyplot"} if _DRAWS.search(code) else set())
    skipped = {*_NEVER_PRELOADED, *(path.split("/")[0].removesuffix(".py") for path in local)}
    modules = {name for name in names if name.split(".")[0] not in skipped and _is_module(name)}
    return tuple(sorted(modules | ({CHECKS} if uses_checks(code) else set())))


def _code_of(assignment: Assignment) -> list[str]:
    """All of an assignment's cells that run, its tests and its helper modules."""
    cells = (*assignment.handout, *assignment.solution)
    code = [cell.source for cell in cells if cell.kind == "code" and cell.role != "check"]
    code += assignment.case_sources
    return [*code, *helper_code(_files_of(assignment)).values()]


def with_imports(assignment: Assignment, more_code: Iterable[str] = ()) -> Assignment:
    imports = installed_imports([*_code_of(assignment), *more_code], _files_of(assignment))
    return replace(assignment, imports=imports)


def helper_code(files: Mapping[str, bytes]) -> dict[str, str]:
    return {
        path: data.decode(errors="replace") for path, data in files.items() if path.endswith(".py")
    }


def _files_of(assignment: Assignment) -> dict[str, bytes]:
    hidden = assignment.test_files | assignment.sealed_files | assignment.solution_files
    return assignment.files | hidden


def _is_module(name: str) -> bool:
    top, *rest = name.split(".")
    try:
        spec = find_spec(top) if top else None
    except ValueError:
        return False
    # `find_spec` would import each parent of a dotted name.
    for part in rest:
        folders = spec.submodule_search_locations if spec else None
        spec = PathFinder.find_spec(part, list(folders)) if folders else None
    # A plain folder on the path, such as `tests`, looks like a package with no origin.
    return spec is not None and spec.origin is not None


def distributions(modules: Iterable[str]) -> list[str]:
    """The names on PyPI of the installed libraries that provide these modules."""
    from packaging.utils import canonicalize_name

    tops = {name.split(".")[0] for name in modules} - {"autograder", *sys.stdlib_module_names}
    providers = _providers() if tops else {}
    return sorted({canonicalize_name(name) for top in tops for name in providers.get(top, ())})


@cache
def _providers() -> Mapping[str, list[str]]:
    from importlib.metadata import packages_distributions

    return packages_distributions()
