"""Where a course keeps its sources, and where their builds go."""

import logging
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from autograder.build.inputs.source_notebook import read_notebook, text_of
from autograder.errors import BuildError
from autograder.source.imports import named_imports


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


def buildable_sources(root: Path) -> list[Path]:
    """The course's sources, less those that need PyTorch if it is not installed. Says which."""
    sources = course_sources(root)
    left_out = [] if find_spec("torch") else [path for path in sources if _imports_torch(path)]
    advice = "PyTorch, which is not installed. Install it with `pip install torch`."
    if left_out == sources:
        raise BuildError(f"Nothing was built: every assignment needs {advice}")
    for source in left_out:
        logging.getLogger(__name__).warning("Left out %s: it needs %s", source.stem, advice)
    return [source for source in sources if source not in left_out]


def _imports_torch(source: Path) -> bool:
    try:
        cells = read_notebook(source)["cells"]
    except BuildError:  # Building it says so.
        return False
    code = "\n".join(text_of(cell) for cell in cells if cell.get("cell_type") == "code")
    return any(name.partition(".")[0] == "torch" for name in named_imports(code))
