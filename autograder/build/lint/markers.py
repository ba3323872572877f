"""Finds markers that Otter would pass over, leaving a solution or a hidden test in the handout."""

import ast
import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from autograder.build.inputs.source_notebook import Diagnostic, SourceCell
from autograder.source.parsing import parse_or_empty
from autograder.source.text import bare_lines

_BLOCKS = ("QUESTION", "SOLUTION", "PROMPT", "TESTS")
_CELL_MARKERS = (
    "ASSIGNMENT CONFIG",
    *(f"{edge} {block}" for edge in ("BEGIN", "END") for block in _BLOCKS),
)
# In a code cell, these also mark lines.
_LINE_PAIRS = ("BEGIN SOLUTION", "END SOLUTION", "BEGIN PROMPT", "END PROMPT")
_LINE_MARKERS = (
    *("SOLUTION", "SOLUTION NO PROMPT", "BEGIN SOLUTION NO PROMPT", *_LINE_PAIRS),
    *("IGNORE", "BEGIN IGNORE", "END IGNORE", "BEGIN HIDDEN TESTS", "END HIDDEN TESTS"),
)
_HIDING = ("HIDDEN", "HIDDEN TEST")
_TEST_SETTINGS = ("hidden", "points", "success_message", "failure_message", "nbgrader")
_QUESTION_SETTINGS = ("name", "manual", "points", "check_cell", "export", "all_or_nothing")
_OLD_FORMAT = re.compile(r"(?m)^```\s*\n\s*BEGIN (QUESTION|ASSIGNMENT)\s*$")
_TEST_CONFIG = re.compile(
    r'(?is)(?:.\s*=\s*)?""?"?\s*#\s*BEGIN\s*TEST\s*CONFIG[^\n]*\n(.*?)\n""?"?\s*#\s*END\s*TEST'
)


def resembled(text: str, markers: Iterable[str]) -> str | None:
    """The marker that this text is, but for spacing, letter case and a typing mistake."""
    by_letters = {marker.replace(" ", "").replace("_", "").upper(): marker for marker in markers}
    letters = re.sub(r"[\W_]", "", text).upper()
    close = difflib.get_close_matches(letters, by_letters, n=1, cutoff=0.8)
    if close and abs(len(close[0]) - len(letters)) <= 1 + (len(close[0]) > 10):
        return by_letters[close[0]]
    return None


def misplaced_markers(cells: Sequence[SourceCell]) -> Iterator[Diagnostic]:
    """Faults in the marker cells themselves, which must be fixed before any others make sense."""
    for cell in cells:
        if cell.block == "marker":
            continue
        if cell.kind == "markdown" and _OLD_FORMAT.search(cell.text):
            yield Diagnostic(
                "this is Otter's old format, in which Otter 7 leaves every solution in. Put each "
                "question between raw cells `# BEGIN QUESTION` and `# END QUESTION`, with its "
                "solution and its tests in blocks of their own.",
                cell,
            )
            return
        first = cell.text.strip().split("\n")[0].strip()
        marker = resembled(first, _CELL_MARKERS)
        # `<!-- BEGIN QUESTION -->` is Otter's too: it filters the PDF.
        if marker is None or "<!--" in first or not (cell.kind == "raw" or first.isupper()):
            continue
        if cell.kind == "raw":
            yield Diagnostic(
                f"`{first}` is no marker. Make the very first line `# {marker}`.", cell
            )
        elif cell.kind == "markdown" or marker not in _LINE_PAIRS or cell.text.strip() == first:
            yield Diagnostic(
                f"`{first}` has no effect in a {cell.kind} cell. "
                f"Put `# {marker}` in a raw cell of its own.",
                cell,
            )


def surviving_markers(cells: Sequence[SourceCell]) -> Iterator[Diagnostic]:
    """Markers and settings that Otter passed over, in tests and in the cells that students get."""
    for cell in cells:
        if cell.block == "tests":
            yield from _in_test(cell)
        elif cell.block == "marker":
            if re.match(r"(?i)#\s+begin\s+question", cell.text):
                yield from _odd_question_settings(cell)
        elif cell.shown is None:
            continue
        elif cell.kind == "code":
            yield from markers_in_shown_code(cell, cell.shown)
            yield from _test_outside_block(cell)
        else:
            yield from _in_shown_text(cell, cell.shown)


def _comments(code: str) -> Iterator[tuple[int, str, str]]:
    """Each line's index, the code before its last comment, and that comment."""
    for index, line in enumerate(code.split("\n")):
        if match := re.fullmatch(r"(.*?)(#+[^#\"']*#*)\s*", line):
            yield index, match[1].strip(), match[2].strip()


def markers_in_shown_code(cell: SourceCell, shown: str) -> Iterator[Diagnostic]:
    lines = shown.split("\n")
    for index, code, comment in _comments(shown):
        exact = re.match(r"# ?SOLUTION\b(?!:)(?! [a-zA-Z])", comment)
        marker = "SOLUTION" if exact else resembled(comment, _LINE_MARKERS)
        if marker is None or not _is_meant_as_marker(cell, marker, code, comment, lines[index:]):
            continue
        if "HIDDEN" in marker:
            fix = "That is nbgrader's marker: convert the notebook with `autograder import`."
        elif cell.block != "solution" and "IGNORE" not in marker:
            where = (
                "outside any question" if cell.block == "outside" else "outside a solution block"
            )
            fix = (
                f"The cell is {where}: put it between the raw cells `# BEGIN SOLUTION` and "
                "`# END SOLUTION` of a question."
            )
        else:
            fix = f"Write exactly `# {marker}`."
        yield Diagnostic(f"`{comment}` has no effect, so students would get this code. {fix}", cell)
        return


def _is_meant_as_marker(
    cell: SourceCell, marker: str, code: str, comment: str, rest: list[str]
) -> bool:
    """Tell a marker from an ordinary comment such as `# solution`, above a gap to fill."""
    if not comment.isupper() and (cell.block != "solution" or "IGNORE" in marker):
        return marker == "BEGIN SOLUTION" and not _starts_with_gap(rest)
    if code:
        return not _starts_with_gap(rest)
    if marker in ("SOLUTION", "END SOLUTION", "END PROMPT") and not comment.isupper():
        return False
    return "IGNORE" in marker or not _starts_with_gap(rest)


def _starts_with_gap(lines: list[str]) -> bool:
    code = bare_lines("\n".join(lines))
    return not code or bool(re.search(r"\.\.\.|^pass$|NotImplemented", code[0]))


def _test_outside_block(cell: SourceCell) -> Iterator[Diagnostic]:
    first = cell.text.strip().split("\n")[0]
    hiding = first.startswith("#") and first.isupper() and resembled(first, _HIDING)
    # Jupyter Book hides a set-up cell with `# HIDDEN` too.
    sets_up = re.search(r"(?m)^(import|from|%)", cell.text) and "assert" not in cell.text
    if (hiding and not sets_up) or re.search(r"#\s*BEGIN\s*TEST\s*CONFIG", cell.text):
        yield Diagnostic(
            "this test is outside a tests block, so students would get it. "
            "Move it between the raw cells `# BEGIN TESTS` and `# END TESTS` of its question.",
            cell,
        )


def _in_shown_text(cell: SourceCell, shown: str) -> Iterator[Diagnostic]:
    if cell.kind == "raw" and cell.block == "solution" and shown.strip():
        yield Diagnostic(
            "students would get this raw cell of the solution. Make it Markdown.", cell
        )
    elif "otter_include" in cell.tags:
        return
    elif re.match(r"\s*(\*\*|<strong>|<b>)SOLUTION\W*(</\w+>)?\W*\w", cell.text) or re.search(
        r"(?m)^\W*BEGIN SOLUTION\W*$|\S\s+# ?SOLUTION\s*$", shown
    ):
        yield Diagnostic(
            "students would get this solution. Put the cell between the raw cells "
            "`# BEGIN SOLUTION` and `# END SOLUTION` of a question, or tag it `otter_include`.",
            cell,
        )


def settings_of_test(text: str) -> dict[Any, Any]:
    """The settings in a test cell's config."""
    config = _TEST_CONFIG.match(text)
    return _settings(config[1]) if config else {}


def _in_test(cell: SourceCell) -> Iterator[Diagnostic]:
    first = cell.text.split("\n")[0]
    config = _TEST_CONFIG.match(cell.text)
    settings = settings_of_test(cell.text)
    for key in settings:
        meant = resembled(str(key), _TEST_SETTINGS) or ("hidden" if key == "hide" else None)
        if meant and key not in _TEST_SETTINGS:
            message = f"`{key}` is no test setting. Write `{meant}`."
            yield Diagnostic(message, cell, stops=meant == "hidden")
    if not config and any(map(_holds_test_settings, parse_or_empty(cell.text).body)):
        yield Diagnostic(
            "these test settings are not read. The cell's very first line must be "
            '`""" # BEGIN TEST CONFIG`, and `""" # END TEST CONFIG` must follow them.',
            cell,
        )
    if (
        settings.get("hidden")
        or settings.get("nbgrader")
        or re.match(r"(?i)\s*#.*\bhidden\b", first)
    ):
        return
    for _, code, comment in _comments(cell.text):
        hides = resembled(comment, (*_HIDING, "HIDE", "BEGIN HIDDEN TESTS"))
        if hides and (comment.isupper() or not code) and "hidden" not in settings:
            how = "Add `hidden: true` to its config" if config else "Make line 1 exactly `# HIDDEN`"
            yield Diagnostic(f"`{comment}` does not hide this test from students. {how}.", cell)


def _holds_test_settings(statement: ast.stmt) -> bool:
    value = statement.value if isinstance(statement, ast.Expr | ast.Assign) else None
    text = str(value.value) if isinstance(value, ast.Constant) else ""
    return bool(re.search(r"(?i)TEST CONFIG|\n\s*hidden\s*:\s*true", text))


def _odd_question_settings(cell: SourceCell) -> Iterator[Diagnostic]:
    for key in _settings(cell.text):
        if key not in _QUESTION_SETTINGS:
            yield Diagnostic(
                f"`{key}` is no question setting, and has no effect.", cell, stops=False
            )


def _settings(text: str) -> dict[Any, Any]:
    try:
        settings = msgspec.yaml.decode(text)
    except msgspec.DecodeError:
        return {}
    return settings if isinstance(settings, dict) else {}
