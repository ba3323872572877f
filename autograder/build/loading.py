"""Finds the assignment that a user names, building it only if no current build exists."""

import hashlib
import os
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from autograder.build.builder import build_assignment
from autograder.build.bundle.archive import zip_bytes
from autograder.build.bundle.stored import MANIFEST, bundle_members, from_members
from autograder.build.compiler import compile_source
from autograder.build.course import find_source, layout_of
from autograder.build.freshness import is_fresh, stamp, stamp_path
from autograder.build.otter.bundle import CONFIG, otter_assignment
from autograder.build.publish import write_together
from autograder.errors import BuildError, InputError
from autograder.model.assignment import Assignment


def load_assignment(target: Path | str) -> Assignment:
    """Load from a name in this course, a source notebook, our autograder.zip, or Otter's."""
    path = Path(target)
    if path.is_file():
        is_source = path.suffix.lower() in (".ipynb", ".rmd", ".qmd")
        return _from_source(path) if is_source else read_bundle(path)
    if source := find_source(str(target)):
        bundle = layout_of(source).bundle
        if is_fresh(source, bundle):
            return read_bundle(bundle)
        return build_assignment(source, pdfs=False).assignment
    if (source := path / f"{path.resolve().name}.ipynb").is_file():
        return _from_source(source)
    if path.is_dir():
        packed = path / "autograder.zip"
        return read_bundle(packed if packed.is_file() else path)
    known = ", ".join(sorted(folder.name for folder in Path().glob("solutions/[!.]*/")))
    raise InputError(
        f"{target} is neither a file nor an assignment of this course"
        + (f" ({known})." if known else ". Give a source notebook or an autograder.zip.")
    )


def read_bundle(path: Path | str) -> Assignment:
    """Read our autograder.zip or Otter's, or the folder that one was unpacked to."""
    path = Path(path)
    try:
        if path.is_dir():
            names = [f.relative_to(path).as_posix() for f in path.rglob("*") if f.is_file()]
            return _ours_or_otters(path, names, lambda name: (path / name).read_bytes())
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/")]
            return _ours_or_otters(path, names, archive.read)
    except (OSError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path} can't be read as an autograder.zip ({error}). Build it again."
        ) from error


def _ours_or_otters(path: Path, names: list[str], read: Callable[[str], bytes]) -> Assignment:
    for name in names:
        if ".." in PurePosixPath(name).parts or "//" in f"/{name}":
            raise InputError(f"{path} holds {name}, which lies outside it. Build it again.")
    if MANIFEST in names:
        return from_members(path, names, read)
    if CONFIG in names or "run_otter.py" in names:
        return otter_assignment(path, names, read)
    raise InputError(
        f"{path} is neither our autograder.zip nor Otter's. "
        "If it is the handout, give the autograder.zip that was built with it."
    )


def _from_source(source: Path) -> Assignment:
    from platformdirs import user_cache_path

    cache = user_cache_path("ml-autograder") / "bundles"
    cached = cache / f"{hashlib.sha256(os.fsencode(source.resolve())).hexdigest()[:32]}.zip"
    for bundle in (layout_of(source).bundle, cached):
        if is_fresh(source, bundle):
            return read_bundle(bundle)
    compiled = compile_source(source)
    if not compiled.assignment.questions:
        raise InputError(
            f"{source} has no questions. Give the source notebook, not the students' copy."
        )
    # Without a cache, the next run is only slower.
    with suppress(OSError, BuildError):
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        data = zip_bytes(bundle_members(compiled.assignment), compress=False)
        write_together(
            {cached: data, stamp_path(cached): stamp(compiled.inputs, compiled.digest, data)}
        )
    return compiled.assignment
