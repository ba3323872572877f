"""The libraries that an assignment needs, at the versions that its solution was verified with."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from autograder.build.inputs.imports import distributions

OUR_NEEDS = (
    *("cloudpickle", "matplotlib-inline", "msgspec", "nbformat"),
    *("platformdirs", "psutil", "tzdata"),
)
# With those, the libraries that any answer may import when graded locally.
ALWAYS = (*OUR_NEEDS, "ipython", "matplotlib", "numpy", "pandas", "scikit-learn")
# The bundle carries our package, whose names on PyPI are not ours; the grader stands in for Otter.
NEVER = ("autograder", "ml-autograder", "otter-grader")


class Installed(NamedTuple):
    """A library as it is installed here."""

    version: str
    needs: tuple[str, ...]
    # pip's record of the address that it came from, when that wasn't an index.
    origin: str | None


def pins(imports: Iterable[str], own_lines: Iterable[str]) -> tuple[list[str], list[str]]:
    """Lines for pip's requirements and for its constraints.

    Dependencies are only constrained, since those of macOS or Windows may not exist on Linux.
    """
    wanted: dict[str, set[str]] = {name: set() for name in (*ALWAYS, *distributions(imports))}
    as_written: dict[str, str] = {}
    for line in own_lines:
        try:
            requirement = Requirement(re.sub(r"\s+#.*", "", line))
        except InvalidRequirement:  # An option or a bare address.
            as_written[line] = line
            continue
        name = str(canonicalize_name(requirement.name))
        if _installed(name) and not requirement.url:
            wanted.setdefault(name, set()).update(requirement.extras)
        else:
            as_written[name] = line
    for name in NEVER:
        wanted.pop(name, None)
        as_written.pop(name, None)

    lines = [_line(name, wanted[name]) for name in sorted(wanted.keys() - as_written.keys())]
    versions = [_line(name) for name in sorted(_with_dependencies(wanted) - as_written.keys())]
    return [*lines, *as_written.values()], [line for line in versions if "==" in line]


def _line(name: str, extras: Iterable[str] = ()) -> str:
    spelled = f"{name}[{','.join(sorted(extras))}]" if extras else name
    if (found := _installed(name)) is None:
        return spelled
    origin = json.loads(found.origin or "{}")
    if vcs := origin.get("vcs_info"):
        return f"{spelled} @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    if "dir_info" in origin:
        # Its name on PyPI may be a stranger's. setup.sh then stops if the solution needs it.
        return f"# {name} is installed from a folder of the instructor's"
    # A local part, as in 2.1.0+cpu, names a build that PyPI doesn't have.
    return f"{spelled}=={found.version.partition('+')[0]}"


def _with_dependencies(wanted: dict[str, set[str]]) -> set[str]:
    pending = [(name, extra) for name, extras in wanted.items() for extra in ("", *extras)]
    seen = set(pending)
    for name, extra in pending:
        found = _installed(name)
        for line in found.needs if found else ():
            # Most lines belong to extras, and parsing them all would slow every build.
            if not extra and re.search(r"\bextra *==", line):
                continue
            with suppress(InvalidRequirement):
                need = Requirement(line)
                if need.marker is None or need.marker.evaluate({"extra": extra}):
                    new = {(canonicalize_name(need.name), e) for e in ("", *need.extras)} - seen
                    seen.update(new)
                    pending.extend(new)
    return {name for name, _ in seen}.difference(NEVER)


@cache
def _installed(name: str) -> Installed | None:
    try:
        distribution = metadata.distribution(name)
    except metadata.PackageNotFoundError:
        return None
    fields = distribution.metadata
    needs = tuple(fields.get_all("Requires-Dist") or ())
    return Installed(fields["Version"], needs, distribution.read_text("direct_url.json"))
