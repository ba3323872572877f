"""Chooses which of the files that a student handed in is the work to grade."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from autograder.errors import InputError
from autograder.intake.matching.cells import match_cells
from autograder.intake.matching.handout import index_handout, text_key
from autograder.intake.matching.renumbering import new_names, renumbered
from autograder.intake.reading.notebooks import Document, read_notebook
from autograder.intake.reading.recognition import recognise
from autograder.intake.reading.scripts import read_script
from autograder.model.assignment import Assignment
from autograder.model.submission import EARLIER_UPLOADS
from autograder.source.cases import words_in_tests
from autograder.source.imports import imported_modules
from autograder.source.names import assigned_names
from autograder.source.parsing import parse
from autograder.source.text import code_lines

# Browsers and mail programs add these to a notebook's name.
RENAMED_NOTEBOOK = ("", ".json", ".txt")
NOTEBOOK_START = re.compile(rb'[^\w]{0,20}\{\s*"(?:cells|metadata|nbformat\w*|worksheets)"\s*:')
# An LMS numbers the files that a student uploads again.
NUMBERED_UPLOAD = re.compile(r"(?P<stem>[^/]+)-(?P<number>\d\d?)\.\w+")
# A handout's own Python files.
HANDOUT_FOLDERS = {"autograder", "tests"}
_NO_NOTEBOOK = "No notebook was handed in, so your code was run with the handout's."


@dataclass(frozen=True)
class Candidate:
    """A notebook or script that could be the work to grade."""

    path: str
    document: Document
    from_handout: bool


def choose(
    files: Mapping[str, bytes], assignment: Assignment, modules: Mapping[str, list[str]]
) -> tuple[Candidate, list[str]]:
    """Return the work to grade, and notes on the notebooks that were passed over.

    `modules` has the copies of each module that the assignment asks for.
    """
    given = {PurePosixPath(path).name for path in assignment.files}
    paths = [path for path in sorted(files) if PurePosixPath(path).name not in given]
    notebooks = [path for path in paths if holds_notebook(path, files[path])]
    candidates, refusals = _read_all(notebooks, files, assignment)

    is_alone = len(paths) == len(candidates) == 1
    if not is_alone and not any(_own_work(candidate, assignment) for candidate in candidates):
        # Grading a blank handout or a helper in place of a damaged notebook would give a zero.
        damaged = [why for path, why in refusals.items() if len(files[path]) > 1000]
        scripts = _main_scripts([p for p in paths if p not in notebooks], files, candidates)
        if assignment.handout or len(scripts) > 1:
            scripts = [path for path in scripts if not any(path in c for c in modules.values())]
        read, script_refusals = _read_all(scripts, files, assignment)
        candidates += [script for script in read if script.from_handout or not refusals]
        if damaged and not any(_own_work(candidate, assignment) for candidate in candidates):
            raise InputError(damaged[0])
        if not candidates and not refusals and modules and assignment.handout:
            return _handout_beside(modules, assignment), [_NO_NOTEBOOK]
        if not candidates:
            reasons = [*refusals.values(), *script_refusals.values(), _nothing_to_grade(files)]
            raise InputError(reasons[0])

    chosen = _best(candidates, assignment)
    others = [path for path in notebooks if files[path] != files[chosen.path]]
    notes = [f"{chosen.path} was graded, and not {_listed(others)}."] if others else []
    return chosen, notes


def _handout_beside(modules: Mapping[str, list[str]], assignment: Assignment) -> Candidate:
    """The handout's notebook, as if it had been handed in with these modules."""
    wanted, copies = next(iter(modules.items()))
    path = min(copies, key=len)
    folder = (
        path.removesuffix(wanted) if path.endswith(f"/{wanted}") else path[: path.rfind("/") + 1]
    )
    document = Document(tuple(replace(cell, tests_after=()) for cell in assignment.handout))
    return Candidate(f"{folder}{assignment.name}.ipynb", document, True)


def holds_notebook(path: str, data: bytes) -> bool:
    suffix = PurePosixPath(path).suffix.lower()
    if suffix == ".ipynb":
        return True
    may_be = suffix in (*RENAMED_NOTEBOOK, ".py") or suffix.startswith(".ipynb")
    return may_be and bool(NOTEBOOK_START.match(data)) and b'"cell_type"' in data


def _read_all(
    paths: list[str], files: Mapping[str, bytes], assignment: Assignment
) -> tuple[list[Candidate], dict[str, str]]:
    candidates, refusals = [], {}
    for path in paths:
        data = files[path]
        is_notebook = holds_notebook(path, data) and not _is_exported_script(data)
        try:
            if is_notebook:
                document = read_notebook(path, data)
            else:
                document = read_script(path, data, assignment.handout)
            document = _with_present_names(document, assignment)
            from_handout = recognise(path, document, assignment)
        except InputError as error:
            refusals[path] = str(error)
        else:
            candidates.append(Candidate(path, document, from_handout))
    return candidates, refusals


def _with_present_names(document: Document, assignment: Assignment) -> Document:
    handout = index_handout(assignment)
    if not (handout.cells and (names := new_names(document.cells, handout))):
        return document
    return replace(
        document,
        cells=tuple(renumbered(document.cells, names, handout)),
        passed_when_saved=frozenset(names.get(name, name) for name in document.passed_when_saved),
    )


def _is_exported_script(data: bytes) -> bool:
    """Whether this is a script that was renamed to .ipynb, in the belief that this converts it."""
    if not data.startswith((b"#", b"import ", b"from ")):
        return False
    return parse(data.decode(errors="replace")) is not None


def _main_scripts(
    paths: list[str], files: Mapping[str, bytes], notebooks: list[Candidate]
) -> list[str]:
    """The Python files that nothing else imports."""
    scripts = {
        path: imported_modules(files[path].decode(errors="replace"))
        for path in paths
        if path.lower().endswith((".py", ".py.txt"))
        and not path.endswith(("__init__.py", "autograder_handout.py"))
        and not HANDOUT_FOLDERS.intersection(path.split("/")[:-1])
    }
    cells = (cell for notebook in notebooks for cell in notebook.document.cells)
    imported = set().union(
        *(imported_modules(cell.source) for cell in cells),
        *(names - {PurePosixPath(path).stem} for path, names in scripts.items()),
    )
    return [path for path in scripts if PurePosixPath(path).stem not in imported]


def _own_work(candidate: Candidate, assignment: Assignment) -> frozenset[str]:
    handout = index_handout(assignment)
    return frozenset(
        "\n".join(code_lines(cell.source)) if cell.kind == "code" else key
        for cell in candidate.document.cells
        if cell.source.strip() and (key := text_key(cell)) not in handout.by_text
    ) - {""}


def _best(candidates: list[Candidate], assignment: Assignment) -> Candidate:
    """Pick the candidate that the student evidently meant, or refuse: a guess may grade a draft."""
    if len(candidates) == 1:
        return candidates[0]
    work = {candidate.path: _own_work(candidate, assignment) for candidate in candidates}

    def rank(candidate: Candidate) -> tuple[bool, bool, int]:
        # A zip beside the notebook is an earlier export of it.
        depth = candidate.path.lower().count(".zip/")
        depth += 2 * candidate.path.startswith(f"{EARLIER_UPLOADS}/")
        return bool(work[candidate.path]), candidate.from_handout, -depth

    top = max(map(rank, candidates))
    tied = [candidate for candidate in candidates if rank(candidate) == top]
    for candidate in tied:
        if all(work[candidate.path] >= work[other.path] for other in tied):
            return candidate
    if last := _last_copy(tied, assignment):
        return last
    raise InputError(
        f"There is more than one version of the work ({_listed([r.path for r in tied])}), "
        "and nothing shows which is meant. Hand in only one."
    )


def _last_copy(versions: list[Candidate], assignment: Assignment) -> Candidate | None:
    """Of hw-1.ipynb and hw-2.ipynb the second, unless they are parts with different answers."""
    matches = [match for each in versions if (match := NUMBERED_UPLOAD.fullmatch(each.path))]
    if len(matches) < len(versions) or len({match["stem"] for match in matches}) > 1:
        return None
    numbers = [int(match["number"]) for match in matches]
    last = versions[numbers.index(max(numbers))]
    answered = _answered(last, assignment)
    return last if all(_answered(other, assignment) <= answered for other in versions) else None


def _answered(candidate: Candidate, assignment: Assignment) -> set[str]:
    """The questions that the student wrote an answer to, or set a name that their tests mention."""
    by_text = index_handout(assignment).by_text
    cells = match_cells(candidate.document.cells, assignment)
    own = [c for c in cells if c.role == "answer" and c.number and text_key(c) not in by_text]
    if assignment.handout:
        return {cell.question for cell in own if cell.source.strip()} - {""}
    names = {name for cell in own if cell.kind == "code" for name in assigned_names(cell.source)}
    return {question.name for question in assignment.questions if names & words_in_tests(question)}


def _nothing_to_grade(files: Mapping[str, bytes]) -> str:
    found = f"only {_listed(sorted(files))}" if files else "no files"
    return f"There is no notebook to grade: the submission has {found}. Hand in the .ipynb file."


def _listed(paths: list[str]) -> str:
    return ", ".join(paths[:5]) + (f" and {len(paths) - 5} more" if len(paths) > 5 else "")
