"""Scratch folders. Student code can change anything in one, so nothing there is trusted."""

import contextlib
import math
import os
import shutil
import stat
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path

# The folders in a job's scratch folder. It may be seen as /tmp, where the names must be unusual.
WORK, HOME = "autograder-work", "autograder-home"
_BLOCK = 4096

# By relative path: a file's size, times and inode, or a folder's mode.
Listing = dict[str, tuple[int, ...]]


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        path = folder / name
        if "/" in name:
            path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def walk(folder: Path) -> Iterator[tuple[str, os.stat_result | None]]:
    """Every entry below `folder`, with its status. A folder that can't be listed also has None."""
    pending = [str(folder)]
    while pending:
        current = pending.pop()
        try:
            with os.scandir(current) as entries:
                for entry in entries:
                    with contextlib.suppress(FileNotFoundError):
                        yield entry.path, entry.stat(follow_symlinks=False)
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            yield current, None


def size_of(folder: Path) -> float:
    """The bytes in a folder. What is hidden from us could be any size, and counts as infinite."""
    return sum(max(status.st_size, _BLOCK) if status else math.inf for _, status in walk(folder))


def listing(folder: Path) -> Listing:
    """What is in a folder. It differs once anything is written, added or removed."""
    start = len(str(folder)) + 1
    return {path[start:]: _version(status) for path, status in walk(folder)}


def _version(status: os.stat_result | None) -> tuple[int, ...]:
    if status is None or stat.S_ISDIR(status.st_mode):
        return (status.st_mode,) if status else ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def remove(path: Path) -> None:
    """Remove a file, a link or a whole folder."""
    if path.is_dir() and not path.is_symlink():
        remove_tree(path)
    else:
        path.unlink(missing_ok=True)


def remove_tree(top: Path) -> None:
    with contextlib.suppress(RecursionError):
        shutil.rmtree(top, ignore_errors=True)
    if not top.exists():
        return
    # What is left is unreadable or nested too deep to name: lift each folder to the top first.
    top.chmod(0o700)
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
