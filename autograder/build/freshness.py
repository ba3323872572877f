"""Whether a bundle is still what its source, its support files and this package would build."""

import hashlib
import os
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

import msgspec

from autograder.build.inputs.support import files_under


class Stamp(msgspec.Struct):
    """A record of what a bundle was built from, kept in a file next to it."""

    inputs: tuple[str, ...]
    digest: str
    bundle_size: int


def stamp_path(bundle: Path) -> Path:
    return bundle.with_name(f".{bundle.stem}-stamp.json")


def stamp(inputs: tuple[str, ...], digest: str, bundle: bytes) -> bytes:
    return msgspec.json.encode(Stamp(inputs, digest, len(bundle)))


def is_fresh(source: Path, bundle: Path) -> bool:
    try:
        stored = msgspec.json.decode(stamp_path(bundle).read_bytes(), type=Stamp)
        is_whole = stored.bundle_size == bundle.stat().st_size
        return is_whole and stored.digest == digest_of(source, stored.inputs)
    except (OSError, msgspec.DecodeError):
        return False


def digest_of(source: Path, inputs: Iterable[str]) -> str:
    """A hash of the inputs, this package's code, and the versions of Python and its libraries."""
    # A library's version can change a doctest's output. Its folder's name holds that version.
    libraries = Path(sysconfig.get_path("purelib")).glob("*.dist-info")
    facts = [source.name, sys.version, sorted(path.name for path in libraries)]
    digest = hashlib.sha256(repr(facts).encode())
    package = Path(__file__).parents[1]
    groups = [(package, sorted(package.rglob("*.py")))]
    groups += [(source.parent, files_under(source.parent / name)) for name in inputs]
    for folder, paths in groups:
        for path in filter(Path.exists, paths):
            with path.open("rb") as file:
                content = hashlib.file_digest(file, "sha256").digest()
            digest.update(os.fsencode(os.path.relpath(path, folder)) + content)
    return digest.hexdigest()
