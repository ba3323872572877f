"""Scratch folders. Student code can change anything in one, so nothing there is trusted."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path

_BLOCK = 4096


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        path = folder / name
        if "/" in name:
            path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def walk(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Every entry below `folder`, with its status. Errors from entries that vanish are ignored."""
    pending = [str(folder)]
    while pending:
        with contextlib.suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                yield entry.path, entry.stat(follow_symlinks=False)
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)


def size_of(folder: Path) -> int:
    return sum(max(status.st_size, _BLOCK) for _, status in walk(folder))


def listing(folder: Path) -> set[tuple[str, int, int]]:
    """The path, size and time of each file, which differ once one is written, added or removed."""
    return {
        (path, status.st_size, status.st_mtime_ns)
        for path, status in walk(folder)
        if not os.path.isdir(path)
    }


def remove_tree(top: Path) -> None:
    with contextlib.suppress(RecursionError):
        shutil.rmtree(top, ignore_errors=True)
    if not top.exists():
        return
    # What is left is unreadable or nested too deep to name: lift each folder to the top first.
    pending = [top]
    while pending:
        folder = pending.pop()
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                os.chmod(entry, 0o700)
                pending.append(Path(entry).rename(top / uuid.uuid4().hex))
            else:
                os.unlink(entry)
        if folder != top:
            folder.rmdir()
    top.rmdir()
