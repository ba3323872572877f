"""Gives both notebooks stable ids and clean metadata, and describes their cells for grading."""

import hashlib
import re
from dataclasses import replace
from itertools import chain, count
from typing import Any, Literal

from autograder.build.inputs.draft import ORIGIN, Draft
from autograder.build.otter.generated import generated_id, is_place_for_an_answer, our_version
from autograder.model.cell import PYTHON_KERNEL, Cell

# Metadata that running or editing a notebook leaves behind. Widget state can hold any output.
_DROP_FROM_NOTEBOOK = ("widgets", "signature", "vscode", "interpreter", "varInspector", "papermill")
_DROP_FROM_CELL = (
    *(ORIGIN, "execution", "ExecuteTime", "executionInfo", "outputId", "colab", "papermill"),
    *("collapsed", "scrolled", "trusted"),
)
_CHECK_CALL = re.compile(r"""(?m)^\s*grader\.check\(\s*["']([^"']+)["']\s*\)""")


def finish_notebook(draft: Draft, notebook: dict[str, Any]) -> tuple[dict[str, Any], list[Cell]]:
    """The notebook as it is to be saved, and its code and Markdown cells as the engine wants."""
    cells = _described(draft, notebook["cells"])
    saved = [_saved(node, cell) for node, cell in zip(notebook["cells"], cells, strict=True)]
    metadata = {k: v for k, v in notebook["metadata"].items() if k not in _DROP_FROM_NOTEBOOK}
    metadata["language_info"] = {"name": "python"}
    # The instructor's own kernel doesn't exist on a student's machine.
    metadata["kernelspec"] = dict(PYTHON_KERNEL)
    finished = {"cells": saved, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    kept = [cell for cell, node in zip(cells, saved, strict=True) if node["cell_type"] != "raw"]
    return finished, _with_tests_placed(draft, kept)


def solution_cells(draft: Draft) -> list[Cell]:
    """The solved notebook, numbered as the source is. Model answers replace the empty places."""
    nodes = [n for n in draft.solved["cells"] if draft.origin(n) or not is_place_for_an_answer(n)]
    _, cells = finish_notebook(draft, {**draft.solved, "cells": nodes})
    origins = [draft.origin(nodes[cell.number - 1]) for cell in cells]
    return [replace(c, number=o.number if o else 0) for c, o in zip(cells, origins, strict=True)]


def _described(draft: Draft, nodes: list[dict[str, Any]]) -> list[Cell]:
    graded = {question.name for question in draft.questions}
    taken = {node.get("id") for node in nodes if draft.origin(node)}
    used: set[str] = set()
    cells = []
    for index, node in enumerate(nodes):
        origin, question = draft.origin(node), _question_of(draft, index, nodes)
        source = node["source"]
        if origin is None:
            source = our_version(source, draft.path.name, draft.config)
        role = _role(draft, node)
        kept = str(node.get("id", "")) if origin else ""
        if kept in used or not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", kept):
            kept = unused_id(_wanted_id(node, question, role, origin is None), taken | used)
        used.add(kept)
        cells.append(
            Cell(
                "code" if node["cell_type"] == "code" else "markdown",
                source,
                kept,
                index + 1,
                question if question in graded else "",
                role,
                attachments=_attachments(node),
            )
        )
    return cells


def _question_of(draft: Draft, index: int, nodes: list[dict[str, Any]]) -> str:
    node = nodes[index]
    if origin := draft.origin(node):
        return origin.question
    if checked := _CHECK_CALL.match(node["source"]):
        return checked[1]
    if not is_place_for_an_answer(node):
        return ""
    # Otter puts each place for a written answer just before the solution that it stands for.
    solved = draft.solved["cells"]
    start = next(i for i, other in enumerate(solved) if other.get("id") == node["id"])
    return next(origin.question for other in solved[start:] if (origin := draft.origin(other)))


def _role(draft: Draft, node: dict[str, Any]) -> Literal["given", "answer", "check"]:
    origin = draft.origin(node)
    if origin is None:
        return (
            "answer"
            if is_place_for_an_answer(node)
            else "check"
            if node["cell_type"] == "code"
            else "given"
        )
    skipped = {"otter_ignore", "skip-execution"} & set(origin.tags)
    if origin.kind == "code" and (skipped or node["metadata"].get("otter", {}).get("ignore")):
        return "check"
    if origin.kind == "markdown" and "otter_include" in origin.tags and origin.shown is not None:
        return "given"
    stripped = origin.kind == "code" and re.search(r"# ?(BEGIN )?SOLUTION", origin.text)
    return "answer" if origin.block in ("prompt", "solution") or stripped else "given"


def _wanted_id(node: dict[str, Any], question: str, role: str, generated: bool) -> str:
    """An id from the cell's question, role or text."""
    # Never from its position: a cell added later must not change the others' ids.
    prefix = re.sub(r"[^A-Za-z0-9_-]", "_", question)[:48] or "cell"
    if question and (role == "answer" or generated):
        return f"{prefix}-{role}"
    if generated and role == "check":
        return generated_id(node["source"])
    return f"{prefix}-{hashlib.sha256(node['source'].encode(errors='replace')).hexdigest()[:8]}"


def unused_id(wanted: str, taken: set[Any]) -> str:
    candidates = chain([wanted], (f"{wanted}-{number}" for number in count(2)))
    return next(name for name in candidates if name not in taken)


def _attachments(node: dict[str, Any]) -> tuple[tuple[str, str], ...]:
    return tuple(
        (name, f"data:{kind};base64,{''.join(data)}")
        for name, versions in (node.get("attachments") or {}).items()
        for kind, data in versions.items()
        if kind.startswith("image/")
    )


def _saved(node: dict[str, Any], cell: Cell) -> dict[str, Any]:
    metadata = {key: value for key, value in node["metadata"].items() if key not in _DROP_FROM_CELL}
    if "tags" in metadata:
        metadata["tags"] = list(dict.fromkeys(metadata["tags"]))
    if "id" in metadata:
        metadata["id"] = cell.id
    saved = {"cell_type": node["cell_type"], "id": cell.id, "metadata": metadata}
    saved["source"] = cell.source.splitlines(keepends=True)
    if node["cell_type"] == "code":
        return saved | {"execution_count": None, "outputs": []}
    return saved | ({"attachments": node["attachments"]} if node.get("attachments") else {})


def _with_tests_placed(draft: Draft, cells: list[Cell]) -> list[Cell]:
    """Put each question's tests after its last cell, or after a later `grader.check` of it."""
    # The last run of a test is the one that counts.
    last: dict[str, int] = {}
    for index, cell in enumerate(cells):
        checked = _CHECK_CALL.findall(cell.source) if cell.kind == "code" else []
        last.update(dict.fromkeys([cell.question, *checked], index))
    tested = [question.name for question in draft.questions if question.cases]
    return [
        replace(cell, tests_after=tuple(name for name in tested if last.get(name) == index))
        for index, cell in enumerate(cells)
    ]
