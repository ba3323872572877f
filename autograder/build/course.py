"""Where a course keeps its sources, and where their builds go."""

from dataclasses import dataclass
from pathlib import Path

from autograder.errors import BuildError


@dataclass(frozen=True)
class Layout:
    """Where one assignment's build is written."""

    # What students get, as loose files.
    student: Path
    # Holds the two zips, and any PDFs.
    dist: Path

    @property
    def bundle(self) -> Path:
        return self.dist / "autograder.zip"

    @property
    def handout(self) -> Path:
        return self.dist / "handout.zip"


def layout_of(source: Path, out: Path | None = None) -> Layout:
    if out is not None:
        return Layout(out / "student", out)
    folder = source.absolute().parent
    root = folder.parents[1] if folder.parent.name == "solutions" else Path.cwd()
    if root == Path.cwd():
        root = Path()
    return Layout(root / "assignments" / source.stem, root / "dist" / source.stem)


def source_of(root: Path, name: str) -> Path:
    return root / "solutions" / name / f"{name}.ipynb"


def find_source(name: str) -> Path | None:
    """The source of that name in the course that we are in, at any depth."""
    sources = (source_of(root, name) for root in (Path(), *Path.cwd().parents))
    return next((source for source in sources if source.is_file()), None)


def course_sources(root: Path) -> list[Path]:
    folders = sorted({path.parent for path in root.glob("solutions/[!.]*/*.ipynb")})
    if not folders:
        raise BuildError(
            f"There is no solutions/<name>/<name>.ipynb in {root.absolute()}. "
            "Name a source notebook, or start one with `autograder new NAME`."
        )
    sources = [source_of(root, folder.name) for folder in folders]
    for source in sources:
        if not source.is_file():
            raise BuildError(f"{source.parent} has no {source.name}. Give its source that name.")
    return sources
