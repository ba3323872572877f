"""Finds the question and the block of every cell, as Otter sees them."""

import copy
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import nbformat
from nbformat import NotebookNode
from otter.assign.blocks import (
    BlockType,
    extract_all_fenced_otter_cells,
    get_cell_config,
    is_assignment_config_cell,
    is_block_boundary_cell,
)
from otter.assign.solutions import remove_ignored_lines, replace_solutions
from otter.assign.utils import AssignNotebookFormatException, is_ignore_cell

from autograder.build.inputs.draft import ORIGIN
from autograder.build.inputs.source_notebook import (
    Block,
    Diagnostic,
    SourceCell,
    build_error,
    errors_located_at,
    text_of,
)

Outline = list[tuple[SourceCell, NotebookNode]]


def outline(path: Path, notebook: dict[str, Any]) -> Outline:
    """Each cell that Otter doesn't ignore, described, and as a node that records its index."""
    cells: Outline = []
    blocks: list[Block] = ["outside"]
    question = ""
    for cell, node in _unfenced(path, notebook):
        if is_ignore_cell(node):
            continue
        opened, closed = _boundary(node, end=False), _boundary(node, end=True)
        if opened == "question":
            question = _question_name(path, cell, node)
        is_marker = opened or closed or is_assignment_config_cell(node)
        node.metadata[ORIGIN] = len(cells)
        block = "marker" if is_marker else blocks[-1]
        cells.append((replace(cell, block=block, question=question), node))
        # Otter's transformer reports blocks that don't nest.
        if opened:
            blocks.append(opened)
        elif closed == blocks[-1]:
            blocks.pop()
            question = "" if closed == "question" else question
    return cells


def config_cells(path: Path, cells: Outline) -> Iterator[tuple[SourceCell, Any]]:
    for cell, node in cells:
        if is_assignment_config_cell(node):
            with errors_located_at(path, cell, "ASSIGNMENT CONFIG is not valid YAML"):
                values = get_cell_config(node)
            yield cell, values


def unpaired_markers(cells: Outline, strip_everywhere: bool) -> Iterator[Diagnostic]:
    """Find unpaired SOLUTION and IGNORE lines. Otter stops on them too, but names no cell."""
    for cell, _ in cells:
        if cell.block in ("marker", "tests"):
            continue
        try:
            lines = remove_ignored_lines(cell.text.split("\n"))
            if cell.kind == "code" and (cell.block == "solution" or strip_everywhere):
                replace_solutions(lines, "python")
        except AssertionError as error:
            problem = str(error).split(" in [")[0]
            word = "IGNORE" if "IGNORE" in problem else "SOLUTION"
            fix = f"Write `# BEGIN {word}` and `# END {word}` in pairs, on lines of their own."
            yield Diagnostic(f"{problem}. {fix}", cell)


def _unfenced(path: Path, notebook: dict[str, Any]) -> Iterator[tuple[SourceCell, NotebookNode]]:
    for number, raw in enumerate(notebook["cells"], 1):
        cell = SourceCell(number, str(raw.get("cell_type")), "")
        with errors_located_at(path, cell, "it is malformed"):
            node = nbformat.from_dict(
                {"metadata": {}, **copy.copy(raw), "source": text_of(raw)},
            )
            try:
                parts = extract_all_fenced_otter_cells([node])
            except AssignNotebookFormatException as error:
                fault = Diagnostic("an ```otter block is not closed. End it with ```.", cell)
                raise build_error(path, fault) from error
            tags, saved = tuple(node.metadata.get("tags", ())), _saved_output(node)
        for part in parts:
            if part is not node:
                # It was given a random id. The text around a fence keeps its pasted images.
                del part["id"]
                if part.cell_type == "markdown" and "attachment:" in part.source:
                    part["attachments"] = node.get("attachments", {})
            yield (
                SourceCell(number, part.cell_type, part.source, tags=tags, saved_output=saved),
                part,
            )


def _saved_output(node: NotebookNode) -> str:
    texts = (output.get("data", {}).get("text/plain", "") for output in node.get("outputs", ()))
    return "".join("".join(text) for text in texts)


def _boundary(node: NotebookNode, end: bool) -> Block | None:
    if node.cell_type != "raw":
        return None
    kinds = (kind.value for kind in BlockType if is_block_boundary_cell(node, kind, end=end))
    return cast(Block | None, next(kinds, None))


def _question_name(path: Path, cell: SourceCell, node: NotebookNode) -> str:
    with errors_located_at(path, cell, "BEGIN QUESTION is not followed by valid YAML"):
        config = get_cell_config(node)
    name = config.get("name") if isinstance(config, dict) else None
    if name is None or not re.fullmatch(r'[^/\\"\n]+', str(name)):
        fix = "the question needs a name without slashes or quotes, on a line such as `name: q1`."
        raise build_error(path, Diagnostic(fix, cell))
    return str(name)
