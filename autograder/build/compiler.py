"""The passes from a source notebook to a verified assignment and its handout, in order."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.build.freshness import digest_of
from autograder.build.handout.cells import finish_notebook, solution_cells
from autograder.build.handout.files import handout_files
from autograder.build.inputs.draft import Draft
from autograder.build.inputs.imports import (
    distributions,
    helper_code,
    installed_imports,
    with_imports,
)
from autograder.build.inputs.module_owners import with_module_answers
from autograder.build.inputs.modules import is_marked, sort_files
from autograder.build.inputs.source_notebook import (
    errors_located_at,
    notes_or_raise,
    read_notebook,
    text_of,
)
from autograder.build.inputs.support import place_private_files, read_support, seal
from autograder.build.lint.leaks import leaks
from autograder.build.lint.markers import surviving_markers
from autograder.build.lint.modules import unsound_starters
from autograder.build.lint.removals import incomplete_removals
from autograder.build.lint.unsound_tests import unsound_tests
from autograder.build.otter.settings import with_grading_settings
from autograder.errors import BuildError
from autograder.model.assignment import Assignment, Question
from autograder.model.cell import Cell
from autograder.model.settings import read_settings
from autograder.source.module_repair import module_text
from autograder.source.names import defined_names

if TYPE_CHECKING:
    from autograder.engine import Engine

SETTINGS_FILE = "settings.toml"


@dataclass(frozen=True)
class Compiled:
    """A verified assignment and its handout's files, not yet written."""

    assignment: Assignment
    handout: dict[str, bytes]
    draft: Draft
    notes: tuple[str, ...]
    # Every file or folder that went into it, relative to the source's folder, and their digest.
    inputs: tuple[str, ...]
    digest: str


def compile_assignment(source: Path | str, engine: "Engine | None" = None) -> Assignment:
    """The verified assignment of a source notebook. Writes nothing; raises BuildError."""
    return compile_source(Path(source), engine).assignment


@contextmanager
def engine_for(sources: Sequence[Path]) -> Iterator["Engine"]:
    """An engine that warms up while this process imports Otter and compiles."""
    from autograder.engine import Engine

    imports: set[str] = set()
    for source in sources:
        try:
            cells = read_notebook(source)["cells"]
        except BuildError:  # Compiling it says so, without stopping the others.
            continue
        code = [text_of(cell) for cell in cells if cell.get("cell_type") == "code"]
        imports.update(installed_imports(code, (path.name for path in source.parent.iterdir())))
    with Engine(sorted(imports), jobs=1, sandbox="prefer") as engine:
        yield engine


def compile_source(path: Path, engine: "Engine | None" = None) -> Compiled:
    if engine is None:
        with engine_for([path]) as started:
            return compile_source(path, started)
    # Slow imports, which loading a bundle must not pay for.
    from autograder.build.lint.verify import verify
    from autograder.build.otter.transform import split_source
    from autograder.engine.coordinator.versions import library_versions

    draft = split_source(path, read_notebook(path))
    config = draft.config
    support = (*config.files, *config.autograder_files, *config.student_files)
    inputs = (path.name, SETTINGS_FILE, *config.read_from, *support)
    with errors_located_at(path):
        # Taken now, so that an edit saved while the solution runs makes this build stale.
        digest = digest_of(path, inputs)
        given = read_support(path.parent, config.files, "files")
        private = read_support(path.parent, config.autograder_files, "autograder_files")
        own = read_support(path.parent, config.student_files, "student_files")
    files = sort_files(config, given, own)
    given, own = files.given, files.own
    notebook, handout_cells = finish_notebook(draft, draft.student)
    assignment = _assembled(draft, handout_cells, given, private, own)

    diagnostics = [
        *surviving_markers(draft.cells),
        *incomplete_removals(draft, assignment.module_answers),
    ]
    diagnostics += [*files.diagnostics, *unsound_starters(assignment)]
    diagnostics += unsound_tests(draft, assignment)
    notes = [*draft.notes, *notes_or_raise(path, diagnostics)]
    notes += notes_or_raise(path, leaks(draft, notebook, given, private, assignment))
    # While the engine is still warming up: this fills a cache that the requirements need.
    versions = library_versions(distributions(assignment.imports))
    assignment = replace(assignment, versions=versions)
    assignment, diagnostics = verify(draft, assignment, engine)
    notes += notes_or_raise(path, diagnostics)
    handout = handout_files(draft, assignment, notebook, given)
    return Compiled(assignment, handout, draft, tuple(notes), inputs, digest)


def _assembled(
    draft: Draft,
    handout: list[Cell],
    given: dict[str, bytes],
    private: dict[str, bytes],
    own: dict[str, bytes],
) -> Assignment:
    solution = solution_cells(draft)
    helpers = helper_code(given | private | own)
    assignment = Assignment(
        name=draft.path.stem,
        questions=seal(
            (_with_defines(question, solution) for question in draft.questions), helpers
        ),
        handout=tuple(handout),
        solution=tuple(solution),
        files=given,
        student_files=tuple(own),
        solution_files=own,
        starter_files=_starters(draft, own),
        settings=read_settings(draft.path.parent / SETTINGS_FILE),
    )
    with errors_located_at(draft.path, doing="`generate`"):
        assignment = with_grading_settings(assignment, draft.config.grading)
    unseen = {path: data for path, data in private.items() if path not in given | own}
    return with_module_answers(with_imports(place_private_files(assignment, unseen)))


def _starters(draft: Draft, own: dict[str, bytes]) -> dict[str, bytes]:
    from autograder.build.otter.modules import without_solutions

    starters = {}
    for path in (path for path in own if is_marked(path, own[path])):
        with errors_located_at(draft.path, doing=path):
            starters[path] = without_solutions(module_text(own[path])).encode()
    return starters


def _with_defines(question: Question, solution: list[Cell]) -> Question:
    names = (
        name
        for cell in solution
        if (cell.question, cell.role, cell.kind) == (question.name, "answer", "code")
        for name in defined_names(cell.source, imports=False)
    )
    return replace(question, defines=tuple(dict.fromkeys(names)))
