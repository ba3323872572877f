"""One student's files, located but not yet read, so that a class never has to fit in memory."""

import io
import os
import stat
import zipfile
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import InputError
from autograder.intake.reading.archives import (
    check_size,
    is_junk,
    open_zip,
    read_member,
    zip_members,
)
from autograder.model.people import Upload

DOWNLOAD_LIMIT_MB = 100_000
DOWNLOAD_LIMIT_FILES = 500_000


@dataclass(frozen=True)
class Listing:
    """The files of a folder or a zip, by relative POSIX path."""

    root: str
    sizes: dict[str, int]
    read: Callable[[str], bytes]
    # Whether the folder at a path is a git repository.
    is_repository: Callable[[str], bool]
    # Where the files are, unless they are in a zip.
    folder: Path | None = None

    def where(self, path: str) -> str:
        """The full path of a file, in a form that can be stored and shown."""
        return storable(f"{self.root.rstrip('/')}/{path}")

    def peek(self, path: str) -> bytes:
        """A file's bytes, empty if it can't be read. `SubmissionFiles.read` reports why."""
        with suppress(InputError):
            check_size(path, [self.sizes[path]])
            return self.read(path)
        return b""


@dataclass(frozen=True)
class SubmissionFiles:
    """One submission's files: where they are, and how they arrived."""

    # The name to file it under, unless that is taken.
    student: str
    upload: Upload
    listing: Listing
    # From the name that the student gave a file to its path in the listing.
    paths: dict[str, str]
    # The names that an LMS gave the folders or files of all their attempts, this one's first.
    lms_names: tuple[str, ...] = ()

    def read(self) -> tuple[dict[str, bytes], str]:
        """Return the files by name and "", or no files and the reason why they can't be read."""
        try:
            check_size(self.student, [self.listing.sizes[path] for path in self.paths.values()])
            return {storable(n): self.listing.read(path) for n, path in self.paths.items()}, ""
        except InputError as error:
            return {}, storable(str(error))


def storable(name: str) -> str:
    """Replace a file name's undecodable bytes, which can't be stored or shown."""
    return name.encode(errors="replace").decode()


def list_folder(folder: Path, skipped: Container[Path], *, deep: bool = True) -> Listing:
    def read(path: str) -> bytes:
        try:
            return (folder / path).read_bytes()
        except OSError as error:
            raise InputError(f"{path} can't be read: {error.strerror}.") from error

    sizes = dict(_walk(folder, "", skipped, deep))
    return Listing(
        folder.as_posix(), sizes, read, lambda path: os.path.exists(folder / path / ".git"), folder
    )


def _walk(
    folder: Path, prefix: str, skipped: Container[Path], deep: bool
) -> Iterator[tuple[str, int]]:
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise InputError(f"{folder} can't be read: {error.strerror}.") from error
    for name in names:
        path = folder / name
        if name.startswith(".") or is_junk(name) or path in skipped:
            continue
        # A link inside a student's folder could lead to anybody's work. One at the top is the
        # instructor's.
        status = path.stat() if not prefix and path.exists() else path.lstat()
        if stat.S_ISREG(status.st_mode):
            yield prefix + name, status.st_size
        elif deep and stat.S_ISDIR(status.st_mode) and not (path / "gradebook.sqlite").exists():
            yield from _walk(path, f"{prefix}{name}/", skipped, deep)


@contextmanager
def list_zip(within: Listing, path: str) -> Iterator[Listing]:
    """List the zip at `path` of another listing. Its files can be read until the block ends."""
    name = path.rpartition("/")[2]
    source = within.folder / path if within.folder else io.BytesIO(within.peek(path))
    with open_zip(name, source) as archive:
        found = zip_members(name, archive, DOWNLOAD_LIMIT_MB, DOWNLOAD_LIMIT_FILES)
        members = {_as_written(member, info): info for member, info in found.items()}
        repositories = {n.partition("/.git/")[0] for n in archive.namelist() if "/.git/" in n}
        yield Listing(
            f"{within.root.rstrip('/')}/{path}",
            {member: info.file_size for member, info in members.items()},
            lambda member: read_member(member, archive, members[member]),
            repositories.__contains__,
        )


def _as_written(name: str, info: zipfile.ZipInfo) -> str:
    """Decode a member's name as UTF-8 if possible. Canvas writes that without setting its flag."""
    with suppress(UnicodeError):
        return name if info.flag_bits & 0x800 else name.encode("cp437").decode()
    return name
