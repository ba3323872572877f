"""Searches everything that students get for the text of solutions and hidden tests."""

import html
import io
import json
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from autograder.build.inputs.draft import Draft
from autograder.build.inputs.source_notebook import Diagnostic, SourceCell
from autograder.build.lint.modules import module_solutions
from autograder.build.lint.removals import is_solution_code, removed_lines
from autograder.model.assignment import Assignment
from autograder.source.names import defined_names
from autograder.source.text import bare_lines

# Looking for comments line by line is slow, and a larger file is data unless it is code.
_LARGEST_READ_BY_LINE = 4 * 2**20
_DEEPEST_ZIP = 3
# In characters other than spaces. Shorter text is found in unrelated files by chance.
_SHORTEST_WHOLE = 12
_SHORTEST_PART = 24
_SHORTEST_UNTESTED = 80
_SOLUTION_MARKER = re.compile(r"(?m)^\s*#+ BEGIN SOLUTION|^[^#\n]*\w[^#\n]*# ?SOLUTION\s*$")


@dataclass(frozen=True)
class Secret:
    """One cell's worth of what students must not see, with all spacing taken out."""

    what: str
    # None for a part of a module.
    cell: SourceCell | None
    # The entire cell, given lines too.
    whole: str
    lines: tuple[str, ...]
    # How much of `lines` it takes to rule out chance.
    least: int

    def is_in(self, text: str) -> bool:
        is_distinctive = self.least <= _SHORTEST_PART and len(self.whole) >= _SHORTEST_WHOLE
        if is_distinctive and self.whole in text:
            return True
        found = sum(len(line) for line in self.lines if line in text)
        return found >= max(self.least, 0.6 * sum(map(len, self.lines)))


def leaks(
    draft: Draft,
    notebook: dict[str, Any],
    given: Mapping[str, bytes],
    private: Mapping[str, bytes],
    assignment: Assignment,
) -> Iterator[Diagnostic]:
    secrets = list(_secrets(draft, assignment))
    if "answers.toml" in given:
        yield Diagnostic("students would get the answers in answers.toml. Take it out of `files`.")
    for path, data in {**given, **assignment.starter_files}.items():
        yield from _in_file(secrets, path, data)
    # Listing a file under both is only redundant; a folder under `files` includes it unnoticed.
    for path in private.keys() & given.keys():
        listed = [PurePosixPath(entry) for entry in draft.config.files]
        if not {PurePosixPath(entry) for entry in draft.config.autograder_files} & {*listed}:
            yield Diagnostic(
                f"{path} is in `autograder_files`, but students would get it through `files`. "
                "Move it out of that folder."
            )

    places = {"the notebook's metadata": notebook["metadata"]}
    for node, saved in zip(draft.student["cells"], notebook["cells"], strict=True):
        if origin := draft.origin(node):
            places[f"the metadata of cell {origin.number}"] = saved["metadata"]
    for place, metadata in places.items():
        text = _normalised(_strings(metadata))
        for secret in (secret for secret in secrets if secret.is_in(text)):
            yield Diagnostic(f"{secret.what} is also in {place}. Delete it there.", secret.cell)
    yield from _in_other_cells(draft, secrets)


def _secrets(draft: Draft, assignment: Assignment) -> Iterator[Secret]:
    tested = {question.name for question in draft.questions if question.cases}
    hidden = [
        draft.test_cells[question.name, case.name]
        for question in draft.questions
        for case in question.cases
        if case.hidden
    ]
    public = {*draft.test_cells.values()} - {*hidden}
    known = {_normalised(line) for cell in public for line in bare_lines(cell.text)}
    visible = (c.source for q in draft.questions for c in q.cases if c.cell == "visible")
    known.update(_normalised(line) for source in visible for line in bare_lines(source))

    def secret(
        what: str, cell: SourceCell | None, text: str, lines: list[str], least: int
    ) -> Secret:
        texts = (_normalised(x) for x in lines if not re.match(r"(import|from) ", x))
        kept = tuple(dict.fromkeys(line for line in texts if len(line) > 3 and line not in known))
        return Secret(what, cell, _normalised(text) if kept else "", kept, least)

    for cell in draft.cells:
        if is_solution_code(cell):
            least = _SHORTEST_PART if cell.question in tested else _SHORTEST_UNTESTED
            text = "\n".join(bare_lines(cell.text))
            yield secret("this solution", cell, text, removed_lines(cell), least)
        elif cell.block == "solution" and cell.shown is None:
            text = re.sub(r"(?i)^\W*solution\W*", "", cell.text)
            sentences = re.split(r"(?<=[.!?])\s+|\n", text)
            yield secret("this model answer", cell, text, sentences, 2 * _SHORTEST_PART)
    for what, lines in module_solutions(assignment):
        least = _SHORTEST_PART if assignment.starter_files else _SHORTEST_UNTESTED
        yield secret(what, None, "", lines, least)
    for cell in hidden:
        lines = bare_lines(re.sub(r"(?is)\A.*END\s*TEST\s*CONFIG", "", cell.text))
        claims = [line for line in lines if not re.match(r"def |test\w*\(", line)]
        yield secret("this hidden test", cell, "\n".join(claims), claims, _SHORTEST_PART)


def _in_file(secrets: list[Secret], path: str, data: bytes, depth: int = 0) -> Iterator[Diagnostic]:
    if data.startswith(b"PK\x03\x04"):
        # One that is damaged or encrypted shows students nothing.
        with suppress(zipfile.BadZipFile, RuntimeError), zipfile.ZipFile(io.BytesIO(data)) as inner:
            for info in inner.infolist() if depth < _DEEPEST_ZIP else ():
                yield from _in_file(secrets, f"{path}/{info.filename}", inner.read(info), depth + 1)
        return
    is_large = len(data) > _LARGEST_READ_BY_LINE
    if is_large and b"\0" in data[:8192]:
        return
    text = data.decode(errors="replace")
    if path.endswith((".ipynb", ".json")):
        with suppress(ValueError):
            text = _strings(json.loads(data))
    elif path.endswith(".html"):
        text = html.unescape(re.sub(r"<[^>]*>", "", text))
    fix = "Take it out of that file, or move the file from `files` to `autograder_files`."
    normalised = _normalised(text)
    if not is_large or path.endswith((".py", ".ipynb")):
        normalised += "\n" + _normalised("\n".join(bare_lines(text)))
    if secret := next((secret for secret in secrets if secret.is_in(normalised)), None):
        yield Diagnostic(f"{secret.what} is also in {path}, which students get. {fix}", secret.cell)
    elif path.endswith((".py", ".ipynb")) and _SOLUTION_MARKER.search(text):
        yield Diagnostic(f"{path} has a marked solution, and students get it unchanged. {fix}")


def _in_other_cells(draft: Draft, secrets: list[Secret]) -> Iterator[Diagnostic]:
    """Find secrets that are copied into cells which students get."""
    # A notebook repeats lines for good reasons, so only a copy that earns the points counts.
    shown = [
        (cell, _normalised(cell.shown))
        for cell in draft.cells
        if cell.shown and "otter_include" not in cell.tags
    ]
    # nbgrader has been handing out the same cells, so its author is only told.
    is_imported = any(case.cell for question in draft.questions for case in question.cases)
    for secret in secrets:
        if not _is_worth_points(draft, secret):
            continue
        for cell, text in shown:
            if all(line in text for line in secret.lines):
                # A first exercise may well say what to type.
                source = secret.cell or cell
                is_prompt = (cell.kind, cell.question) == ("markdown", source.question)
                is_meant = is_prompt and len(secret.lines) == 1 and source.block != "tests"
                yield Diagnostic(
                    f"{secret.what} is also in cell {cell.number}, which students get. "
                    "Remove it there, or tag that cell `otter_include` if they may see it.",
                    secret.cell,
                    stops=not (is_meant or is_imported),
                )


def _is_worth_points(draft: Draft, secret: Secret) -> bool:
    cell, text = secret.cell, "\n".join(secret.lines)
    if len(text) < secret.least:
        return False
    if cell is None:
        return True
    if cell.block == "tests":
        return "assert" in text or "==" in text or "close(" in text
    if cell.kind == "markdown":
        return len(text) >= _SHORTEST_UNTESTED
    tests = [test.text for test in draft.test_cells.values() if test.question == cell.question]
    tested = set(defined_names(cell.text, imports=False)) & set(
        re.findall(r"\w+", "\n".join(tests))
    )
    answer = [c for c in draft.cells if c.question == cell.question and is_solution_code(c)]
    is_most = len(text) >= 0.6 * sum(len(_normalised("".join(removed_lines(c)))) for c in answer)
    return bool(tested) and is_most


def _strings(value: Any) -> str:
    """All the text in a piece of JSON."""
    if isinstance(value, dict):
        return "\n".join(map(_strings, value.values()))
    if isinstance(value, list):
        return "\n".join(map(_strings, value))
    return value if isinstance(value, str) else ""


def _normalised(text: str) -> str:
    pieces = (text[start : start + 2**20] for start in range(0, len(text), 2**20))
    return "".join("".join(piece.split()) for piece in pieces).replace("'", '"')
