"""The versions of the libraries that an assignment's grades depend on."""

import sys
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import metadata

from autograder.errors import EngineError
from autograder.model.result import Result

PYTHON = "Python"
# Other libraries build on these, whether or not a notebook names them.
_ALWAYS_COMPARED = ("numpy", "scipy", "pandas", "scikit-learn", "ipython")


def library_versions(distributions: Iterable[str]) -> dict[str, str]:
    """The installed version of each of these, of the usual libraries and of Python."""
    return {name: _version(name) for name in (PYTHON, *sorted({*_ALWAYS_COMPARED, *distributions}))}


@cache
def _version(name: str) -> str:
    if name == PYTHON:
        return "{}.{}".format(*sys.version_info)
    try:
        # A local part, as in 2.1.0+cpu, names a build of the same version.
        return metadata.version(name).partition("+")[0]
    except metadata.PackageNotFoundError:
        return "missing"


def differences(built_with: Mapping[str, str]) -> str:
    """How this machine's libraries differ from those, such as "pandas 3.0.1 instead of 2.2.3"."""
    here = ((name, _version(name), version) for name, version in built_with.items())
    return ", ".join(
        f"{name} {ours} instead of {theirs}" for name, ours, theirs in here if ours != theirs
    )


def install_command(built_with: Mapping[str, str]) -> str:
    """What to run to get those libraries."""
    pins = {n: v for n, v in built_with.items() if v not in (_version(n), "missing")}
    python = pins.pop(PYTHON, "")
    steps = [f"use Python {python}"] if python else []
    steps += [f"run: pip install {' '.join(map('=='.join, pins.items()))}"] if pins else []
    return ", and ".join(steps)


def require_solved(result: Result, name: str, built_with: Mapping[str, str]) -> None:
    """Raise unless the solution's `result` has passed every test."""
    failed = [(q.name, c) for q in result.questions for c in q.cases if c.outcome != "passed"]
    if not failed:
        return
    errors = (f"{run.error.kind}: {run.error.message}" for run in result.cells if run.error)
    cause = next(errors, failed[0][1].detail or failed[0][1].message).partition("\n")[0][:200]
    raise EngineError(
        f"The solution of {name} fails its own tests here ({failed[0][0]}: {cause}), so nothing "
        f"was graded. This machine has {differences(built_with)}. To grade with the libraries "
        f"that {name} was built with, {install_command(built_with)}"
    )
