"""Our bundle's own members: `assignment.json`, and the assignment's files in a folder per field."""

import re
from collections.abc import Callable, Collection
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import msgspec

from autograder.build.bundle.pins import OUR_NEEDS
from autograder.errors import InputError
from autograder.model.assignment import Assignment

FORMAT = 1
MANIFEST = "assignment.json"
_PINS = "runtime/requirements.txt"
_FOLDERS = tuple(f.name for f in fields(Assignment) if f.type == dict[str, bytes])


class _Version(msgspec.Struct):
    format: int


class _Manifest(_Version):
    assignment: Assignment


def manifest_bytes(assignment: Assignment) -> bytes:
    return msgspec.json.encode(_Manifest(FORMAT, assignment))


def stored_assignment(path: Path, manifest: bytes) -> Assignment:
    """Decode the result of `manifest_bytes`. `path` is only for error messages."""
    try:
        if (found := msgspec.json.decode(manifest, type=_Version).format) > FORMAT:
            raise InputError(
                f"{path} has format {found}, and this autograder reads format {FORMAT}. "
                "Upgrade it, or build the assignment again."
            )
        return msgspec.json.decode(manifest, type=_Manifest).assignment
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is damaged ({error}). Build it again.") from error


def bundle_members(assignment: Assignment) -> dict[str, bytes]:
    emptied: dict[str, Any] = {folder: {} for folder in _FOLDERS}
    members = {MANIFEST: manifest_bytes(replace(assignment, **emptied))}
    for folder in _FOLDERS:
        members |= {f"{folder}/{name}": data for name, data in getattr(assignment, folder).items()}
    return members


def from_members(path: Path, names: Collection[str], read: Callable[[str], bytes]) -> Assignment:
    assignment = stored_assignment(path, read(MANIFEST))
    folders: dict[str, Any] = {folder: {} for folder in _FOLDERS}
    for name in sorted(names):
        folder, _, inner = name.partition("/")
        if folder in folders:
            folders[folder][inner] = read(name)
    if not assignment.versions and _PINS in names:  # The first release recorded them only there.
        pinned = re.findall(r"(?m)^([\w.-]+)(?:\[.*\])?==(\S+)$", read(_PINS).decode())
        assignment = replace(
            assignment,
            versions={name: version for name, version in pinned if name not in OUR_NEEDS},
        )
    return replace(assignment, **folders)
