"""Groups nbgrader's cells into questions, and writes them in Otter's format."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from autograder.build.nbgrader.reading import NbgraderCell
from autograder.source.parsing import parse_or_empty, parse_or_explain
from autograder.source.regions import has_region, regions_of, replace_regions
from autograder.source.text import bare_lines

Json = dict[str, Any]
_PLACE_FOR_ANSWER = "_Type your answer here, replacing this text._"
# Otter's own blank is `...`, which raises nothing, and so passes a test that only calls it.
_STUB = "raise NotImplementedError()"
_PLAIN = ("# BEGIN SOLUTION", "# END SOLUTION")
_WITH_STUB = (
    *("# BEGIN SOLUTION NO PROMPT", "# END SOLUTION"),
    *('""" # BEGIN PROMPT', "# YOUR CODE HERE", _STUB, '"""; # END PROMPT'),
)


def otter_cells(parts: Sequence[NbgraderCell]) -> Iterator[Json]:
    """The cells in Otter's format. Raises ValueError, naming the cell, for a non-Python test."""
    names = set[str]()
    for group in _groups(parts):
        graded = [part for part in group if part.purpose != "given"]
        if not graded:
            yield from _cells_of(group[0], "")
            continue
        name = graded[0].name if graded[0].name not in names else f"cell_{graded[0].number}"
        names.add(name)
        yield from _question(name, group)


def raw_cell(marker: str, settings: Json | None = None) -> Json:
    yaml = msgspec.yaml.encode(settings).decode().rstrip() if settings else ""
    return _new("raw", f"# {marker}\n{yaml}".rstrip())


def _groups(parts: Sequence[NbgraderCell]) -> Iterator[Sequence[NbgraderCell]]:
    """Each question with the text just above it, and each other cell alone."""
    start = 0
    while start < len(parts):
        is_prompt = parts[start].kind == "markdown" and parts[start].purpose == "given"
        following = parts[start + 1 : start + 2]
        leads = is_prompt and any(p.purpose != "given" and not p.is_task for p in following)
        end = _question_end(parts, start + leads)
        yield parts[start:end]
        start = end


def _question_end(parts: Sequence[NbgraderCell], first: int) -> int:
    """The index just past the question that starts at `first`."""
    # Answers belong to the tests that follow them, and tests run where they stood.
    end, tested = first + 1, parts[first].purpose == "test"
    if parts[first].purpose in ("given", "written"):
        return end
    for at in range(first + 1, len(parts)):
        part = parts[at]
        if part.purpose == "test":
            end, tested = at + 1, True
        elif part.purpose == "written" or (
            tested and (part.kind, part.purpose) != ("markdown", "given")
        ):
            break
    return end


def _question(name: str, group: Sequence[NbgraderCell]) -> Iterator[Json]:
    settings: Json = {"name": name}
    if group[-1].purpose == "written":
        settings |= {"manual": True, "points": _int_if_whole(group[-1].points)}
    yield raw_cell("BEGIN QUESTION", settings)
    if group[0].purpose == "test":
        yield _new("markdown", f"Your work so far is tested here (`{name}`).")
    for part in group:
        if part.purpose != "test":
            yield from _cells_of(part, name)
    if tests := [_test_cell(part) for part in group if part.purpose == "test"]:
        yield from (raw_cell("BEGIN TESTS"), *tests, raw_cell("END TESTS"))
    yield raw_cell("END QUESTION")


def _cells_of(part: NbgraderCell, question: str) -> Iterator[Json]:
    # Otter keeps the lines between these from students.
    text = replace_regions(
        part.text, "MARK SCHEME", lambda lines: ["# BEGIN IGNORE", *lines, "# END IGNORE"]
    )
    if part.purpose == "given":
        yield _new(part.kind, text, part)
    elif part.kind == "code":
        yield from _block("SOLUTION", _new("code", _marked_code(text), part, f"{question}-answer"))
    else:
        yield from _written_answer(part, question)


def _written_answer(part: NbgraderCell, question: str) -> Iterator[Json]:
    shown = replace_regions(part.text, "MARK SCHEME", lambda _: [])
    model = replace_regions(part.text, "MARK SCHEME", lambda lines: ["", *lines, ""])
    if has_region(shown, "SOLUTION"):
        place = replace_regions(shown, "SOLUTION", lambda _: [_PLACE_FOR_ANSWER])
        model = _inside(model, "SOLUTION") + "\n\n" + _inside(part.text, "MARK SCHEME")
    elif part.is_task:
        yield _new("markdown", shown, part)
        place, model = _PLACE_FOR_ANSWER, _inside(part.text, "MARK SCHEME")
    else:
        place = _PLACE_FOR_ANSWER
    yield from _block("PROMPT", _new("markdown", place, part, f"{question}-answer"))
    if model.strip():
        yield from _block("SOLUTION", _new("markdown", model.strip(), part))


def _inside(text: str, region: str) -> str:
    return "\n".join(line for inside, run in regions_of(text, region) if inside for line in run)


def _marked_code(text: str) -> str:
    """The answer with Otter's markers, and nbgrader's stub wherever a statement can stand."""
    with_stubs = _with_markers(text, _WITH_STUB)
    statements = (n for n in ast.walk(parse_or_empty(with_stubs)) if isinstance(n, ast.Expr))
    stubs = sum(_STUB in str(getattr(node.value, "value", "")) for node in statements)
    return with_stubs if stubs == with_stubs.count(_WITH_STUB[0]) else _with_markers(text, _PLAIN)


def _with_markers(text: str, markers: Sequence[str]) -> str:
    def marked(lines: list[str]) -> list[str]:
        first = next((line for line in lines if bare_lines(line)), "")
        opening, *closing = (first[: len(first) - len(first.lstrip())] + m for m in markers)
        return [opening, *lines, *closing]

    if has_region(text, "SOLUTION"):
        return replace_regions(text, "SOLUTION", marked)
    lines = text.split("\n")
    magic = int(text.startswith("%%"))
    return "\n".join([*lines[:magic], *marked(lines[magic:])])


def _test_cell(part: NbgraderCell) -> Json:
    """The cell as it was, below a config that keeps its points and nbgrader's meaning."""
    code = replace_regions(part.text, "MARK SCHEME", lambda _: [])
    if isinstance(problem := parse_or_explain(code), str):
        raise ValueError(f"cell {part.number}: this test is not Python ({problem}).")
    settings = f"nbgrader: true\npoints: {_int_if_whole(part.points)}"
    return _new("code", f'""" # BEGIN TEST CONFIG\n{settings}\n""" # END TEST CONFIG\n{code}')


def _block(name: str, cell: Json) -> list[Json]:
    return [raw_cell(f"BEGIN {name}"), cell, raw_cell(f"END {name}")]


def _new(kind: str, text: str, like: NbgraderCell | None = None, wanted_id: str = "") -> Json:
    # Otter drops any cell that begins with `# ignore`, as in `# ignore warnings`.
    text = f"\n{text}" if re.match(r"(?i)#+\s*ignore", text) else text
    saved = like.saved if like else {}
    kept = {k: v for k, v in saved.get("metadata", {}).items() if k in ("tags", "slideshow")}
    cell = {"cell_type": kind, "id": wanted_id, "metadata": kept, "source": text.splitlines(True)}
    if kind == "code":
        return cell | {"execution_count": None, "outputs": []}
    used = {k: v for k, v in saved.get("attachments", {}).items() if f"attachment:{k}" in text}
    return cell | ({"attachments": used} if used else {})


def _int_if_whole(points: float) -> int | float:
    return int(points) if points.is_integer() else points
