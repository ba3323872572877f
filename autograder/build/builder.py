"""Compiles source notebooks and writes their handouts and bundles."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.build.bundle.archive import zip_bytes
from autograder.build.bundle.gradescope import gradescope_files
from autograder.build.bundle.stored import MANIFEST, bundle_members
from autograder.build.compiler import Compiled, compile_source, engine_for
from autograder.build.course import Layout, buildable_sources, layout_of
from autograder.build.freshness import stamp, stamp_path
from autograder.build.handout.pdfs import make_pdfs
from autograder.build.handout.public_copy import PUBLIC_COPY
from autograder.build.inputs.support import files_under
from autograder.build.publish import (
    is_our_zip,
    remove,
    would_be_lost,
    write_together,
    written_before,
)
from autograder.errors import BuildError
from autograder.model.assignment import Assignment

if TYPE_CHECKING:
    from autograder.engine import Engine


@dataclass(frozen=True)
class Built:
    """A built assignment, and where its files were written."""

    assignment: Assignment
    # The folder of what students get, and the same as one zip.
    student: Path
    handout: Path
    bundle: Path
    pdfs: tuple[Path, ...]
    # For the instructor: nothing that stops a build.
    notes: tuple[str, ...]


def build_assignment(
    source: Path | str,
    out: Path | str | None = None,
    *,
    engine: "Engine | None" = None,
    pdfs: bool = True,
) -> Built:
    """Build into `out`, or else into the course's `assignments/` and `dist/`.

    Raises BuildError, with earlier output left as it was.
    """
    layout = layout_of(Path(source), None if out is None else Path(out))
    return _publish(compile_source(Path(source), engine), layout, pdfs, in_course=out is None)


def build_course(root: Path | str = ".") -> list[Built]:
    """Build every `solutions/<name>/<name>.ipynb` under `root`."""
    return list(build_each(buildable_sources(Path(root))))


def build_each(sources: Sequence[Path] = (), out: Path | None = None) -> Iterator[Built]:
    """Build these sources, or the whole course, on one engine. A fault in one stops no other.

    With several sources, each gets a folder of its name in `out`.
    """
    is_single = len(sources) == 1
    sources = list(dict.fromkeys(sources)) or buildable_sources(Path())
    names = [source.stem for source in sources]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise BuildError(f"Two sources are named {twice}. Build each with its own --out.")
    errors = []
    with engine_for(sources) as engine:
        for source in sources:
            folder = out if out is None or is_single else out / source.stem
            try:
                yield build_assignment(source, folder, engine=engine)
            except BuildError as error:
                errors.append(str(error))
    if errors:
        raise BuildError("\n".join(errors))


def _publish(compiled: Compiled, layout: Layout, with_pdfs: bool, *, in_course: bool) -> Built:
    assignment, draft = compiled.assignment, compiled.draft
    pdfs, pdf_notes = make_pdfs(draft) if with_pdfs else ({}, [])
    for_gradescope = gradescope_files(assignment, draft.config.requirements)
    bundle = zip_bytes(for_gradescope | bundle_members(assignment))
    files = {layout.student / name: data for name, data in compiled.handout.items()}
    files |= {layout.dist / name: data for name, data in pdfs.items()}
    files[layout.handout] = zip_bytes(compiled.handout)
    files[layout.bundle] = bundle
    files[stamp_path(layout.bundle)] = stamp(compiled.inputs, compiled.digest, bundle)
    _refuse_overlap(compiled, layout, files)
    unchanged = set(written_before(layout.student, layout.handout))
    unknown = _of_unknown_origin(layout, files) if in_course else []
    _refuse_overwriting(compiled, layout, files, {*unchanged, *unknown})
    _keep_copies(layout, unknown)

    outdated = unchanged - files.keys()
    write_together(files)
    remove(outdated, layout.student)
    others = [path for path in files_under(layout.student) if path not in files]
    other_notes = [f"{path} is not from this build, and not in the zip." for path in others]
    notes = (*compiled.notes, *pdf_notes, *other_notes)
    made = tuple(layout.dist / name for name in pdfs)
    return Built(assignment, layout.student, layout.handout, layout.bundle, made, notes)


def _refuse_overlap(compiled: Compiled, layout: Layout, files: dict[Path, bytes]) -> None:
    source = compiled.draft.path
    inputs = {(source.parent / name).resolve() for name in compiled.inputs}
    targets = {place for path in files for place in (path.resolve(), *path.resolve().parents)}
    if inputs & targets or source.resolve().is_relative_to(layout.student.resolve()):
        raise BuildError(
            f"{source} was not built: its output in {layout.student} would overwrite its own "
            "files, or mix with them. Choose another folder with --out."
        )


def _of_unknown_origin(layout: Layout, files: dict[Path, bytes]) -> list[Path]:
    """The files to be replaced in a built handout whose zip is gone, as in a fresh clone.

    Only that zip shows whether they were edited.
    """
    if layout.handout.exists() or not (layout.student / PUBLIC_COPY).is_file():
        return []
    return [path for path in would_be_lost(files, ()) if path.is_relative_to(layout.student)]


def _keep_copies(layout: Layout, paths: list[Path]) -> None:
    if paths:
        folder = next(f for n in count(1) if not (f := layout.dist / f"replaced-{n}").exists())
        write_together({folder / p.relative_to(layout.student): p.read_bytes() for p in paths})
        logging.getLogger(__name__).warning(
            "The files that this build replaces in %s are kept in %s, in case you edited them.",
            layout.student,
            folder,
        )


def _refuse_overwriting(
    compiled: Compiled, layout: Layout, files: dict[Path, bytes], replaceable: set[Path]
) -> None:
    """Stop if the build would replace a file that no earlier build wrote, or that was edited."""
    handout = {layout.student / name for name in compiled.handout}
    ours = {*replaceable, stamp_path(layout.bundle)}
    if is_our_zip(layout.handout, PUBLIC_COPY):
        ours.add(layout.handout)
    if is_our_zip(layout.bundle, MANIFEST):
        ours |= files.keys() - handout - {layout.handout}
    if lost := would_be_lost(files, ours):
        more = f" and {len(lost) - 5} more" if lost[5:] else ""
        raise BuildError(
            f"{compiled.draft.path} was not built: it would overwrite "
            f"{', '.join(map(str, lost[:5]))}{more}, which no build wrote or which you have "
            "changed since. Make your changes in the source. Then move or delete those files, or "
            "choose another folder with --out."
        )
