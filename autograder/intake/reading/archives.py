"""Reads zips and folders into memory, within limits and without the files that systems add."""

import io
import os
import re
import stat
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO

from autograder.errors import InputError

LIMIT_MB = 250
LIMIT_FILES = 10_000
MB = 1024 * 1024

JUNK = frozenset(
    {
        "__MACOSX",
        "__pycache__",
        "__zip_filename__",
        ".DS_Store",
        ".git",
        ".ipynb_checkpoints",
        ".OTTER_LOG",
        ".venv",
        ".virtual_documents",
        "autograder_handout.py",
        "desktop.ini",
        "site-packages",
        "Thumbs.db",
    }
)
# What zipfile raises for a damaged archive, depending on where the damage is.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError)


def is_junk(path: str) -> bool:
    """Whether an editor, a system or our build made this file, rather than the student."""
    return any(part in JUNK or part.startswith(("._", "~$")) for part in path.split("/"))


def safe_path(name: str, path: str) -> str:
    """`path`, found in `name`, as a relative POSIX path that stays inside its folder."""
    posix = PurePosixPath(path.replace("\\", "/"))
    if posix.is_absolute() or ".." in posix.parts or re.match(r"[A-Za-z]:[/\\]", path):
        raise InputError(
            f"{name} holds {path!r}, which points outside its folder. "
            "Put the files in one folder and zip that folder."
        )
    return str(posix)


def check_size(
    name: str, sizes: list[int], limit_mb: float = LIMIT_MB, limit_files: int = LIMIT_FILES
) -> None:
    advice = "Leave out data sets and other files that the work doesn't need."
    if len(sizes) > limit_files:
        raise InputError(
            f"{name} holds {len(sizes):,} files, and the limit is {limit_files:,}. {advice}"
        )
    if sum(sizes) > limit_mb * MB:
        raise InputError(
            f"{name} holds {sum(sizes) / MB:,.0f} MB, and the limit is {limit_mb:,.0f} MB. "
            + advice
        )


def open_zip(name: str, source: Path | IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(source)
    except DAMAGE as error:
        raise _damaged(name, error) from error


def zip_members(
    name: str, archive: zipfile.ZipFile, limit_mb: float = LIMIT_MB, limit_files: int = LIMIT_FILES
) -> dict[str, zipfile.ZipInfo]:
    """The archive's regular files by path. Refuses from its index alone, unpacking nothing."""
    members = {}
    for info in archive.infolist():
        path = safe_path(name, info.filename)
        is_folder = path == "." or info.filename.endswith(("/", "\\"))
        if is_folder or stat.S_ISLNK(info.external_attr >> 16) or is_junk(path):
            continue
        if info.flag_bits & 1:
            raise InputError(f"{name} needs a password. Zip the files again without one.")
        # zipfile can't bound how much the other methods unpack at a time.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(
                f"{name} uses an unusual compression method. Zip it again with the default one."
            )
        members[path] = info
    check_size(name, [info.file_size for info in members.values()], limit_mb, limit_files)
    return members


def read_member(name: str, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    try:
        with archive.open(info) as member:
            # With no size given, a member that understates its own is unpacked in full first.
            return member.read(info.file_size + 1)
    except DAMAGE as error:
        raise _damaged(name, error) from error


def read_zip(
    name: str, data: bytes, limit_mb: float = LIMIT_MB, limit_files: int = LIMIT_FILES
) -> dict[str, bytes]:
    with open_zip(name, io.BytesIO(data)) as archive:
        members = zip_members(name, archive, limit_mb, limit_files)
        return {path: read_member(name, archive, info) for path, info in members.items()}


def read_folder(folder: Path) -> dict[str, bytes]:
    """The regular files under `folder`. Links are left out: they could lead to anybody's work."""
    sizes = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not is_junk(name))
        for path in (Path(parent, name) for name in sorted(names) if not is_junk(name)):
            if stat.S_ISREG((status := path.lstat()).st_mode):
                sizes[path] = status.st_size
    check_size(folder.name, list(sizes.values()))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in sizes}


def _damaged(name: str, error: Exception) -> InputError:
    return InputError(f"{name} is damaged or cut short ({error}). Make the zip again.")
