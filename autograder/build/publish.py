"""Puts a build's files in place, all of them or none, and harms no file that it didn't write."""

import os
import secrets
import zipfile
import zlib
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from autograder.errors import BuildError


def write_together(files: Mapping[Path, bytes]) -> None:
    """Write every file in full under a temporary name, and only then move each into place."""
    staged: dict[Path, Path] = {}
    try:
        for path, data in files.items():
            if path.exists() and path.read_bytes() == data:
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path] = path.with_name(f".{secrets.token_hex(8)}.part")
            staged[path].write_bytes(data)
        for path, part in staged.items():
            os.replace(part, path)
    except OSError as error:
        raise BuildError(f"{path} can't be written: {error.strerror}.") from error
    finally:
        for part in staged.values():
            with suppress(OSError):
                part.unlink()


def written_before(student_folder: Path, handout_zip: Path) -> list[Path]:
    """The files that the last build wrote there, as its zip shows, and that are unchanged since."""
    try:
        with zipfile.ZipFile(handout_zip) as archive:
            members = [info for info in archive.infolist() if info.date_time[0] == 1980]
    except (OSError, zipfile.BadZipFile):
        return []
    checksums = {student_folder / info.filename: info.CRC for info in members}
    present = (path for path in student_folder.rglob("*") if path.is_file())
    return [p for p in present if p in checksums and zlib.crc32(p.read_bytes()) == checksums[p]]


def is_our_zip(path: Path, member: str) -> bool:
    """Whether a build made this zip: it has `member`, and nothing with a real date was added."""
    try:
        with zipfile.ZipFile(path) as archive:
            undated = all(info.date_time[0] == 1980 for info in archive.infolist())
            return undated and member in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def would_be_lost(files: Mapping[Path, bytes], ours: Container[Path]) -> list[Path]:
    """The files that writing `files` would overwrite with something else, apart from `ours`."""
    try:
        others = (path for path in files if path not in ours and path.is_file())
        return [path for path in others if path.read_bytes() != files[path]]
    except OSError as error:
        raise BuildError(f"{error.filename} can't be read: {error.strerror}.") from error


def remove(paths: Iterable[Path], within: Path) -> None:
    """Delete these files, and the folders that this leaves empty."""
    for path in paths:
        path.unlink(missing_ok=True)
        with suppress(OSError):
            for folder in path.relative_to(within).parents[:-1]:
                (within / folder).rmdir()
