"""The files that turn a bundle into a Gradescope autograder."""

import platform
from collections.abc import Iterable
from pathlib import Path

from autograder.model.assignment import Assignment

HERE = Path(__file__).parent
# Named one by one: other parts of the package, such as the demo, hold solutions.
SHIPPED = ("build", "checks", "engine", "gradescope", "intake", "lms", "model", "source")


def gradescope_files(assignment: Assignment, requirements: Iterable[str] = ()) -> dict[str, bytes]:
    """Both scripts, our package, and the versions that are installed here, by path in the zip.

    `requirements` are the instructor's own lines, for libraries that the notebook doesn't import.
    """
    from autograder.build.bundle.pins import pins  # Grading needs none of what this imports.

    wanted, versions = pins(assignment.imports, requirements)
    texts = {
        "setup.sh": _read(HERE / "setup.sh"),
        "run_autograder": _read(HERE / "run_autograder"),
        "runtime/python-version": f"{platform.python_version()}\n",
        "runtime/requirements.txt": "".join(f"{line}\n" for line in wanted),
        "runtime/constraints.txt": "".join(f"{line}\n" for line in versions),
    }
    package = HERE.parents[1]
    inside = (path for name in SHIPPED for path in (package / name).rglob("*"))
    modules = [path for path in inside if path.suffix in (".py", ".ipy")]
    for path in sorted([*package.glob("*.py"), *modules]):
        texts[f"runtime/autograder/{path.relative_to(package).as_posix()}"] = _read(path)
    return {name: text.encode() for name, text in texts.items()}


def _read(path: Path) -> str:
    # As text, so that a checkout with Windows line ends gives the same bytes.
    return path.read_text(encoding="utf-8")
