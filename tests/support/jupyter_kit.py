"""Runs a notebook in a real Jupyter kernel."""

import json

import nbformat
from nbclient import NotebookClient
from source_kit import code

PASSED = "All test cases passed!"


def run_in_jupyter(notebook, folder, name, *more):
    """What each cell showed, by id. The cells in `more` run last, and are numbered from 0."""
    notebook["cells"] += [code(text, id=str(number)) for number, text in enumerate(more)]
    (folder / name).write_text(json.dumps(notebook))
    node = nbformat.read(folder / name, as_version=4)
    NotebookClient(node, timeout=300, resources={"metadata": {"path": folder}}).execute()
    return {
        cell.id: output.data
        for cell in node.cells
        for output in cell.get("outputs", ())
        if output.output_type == "execute_result"
    }


def run_all(notebook, folder):
    """Each cell's text by id, and the class of each error that would have stopped Run All."""
    node, failed = nbformat.reads(json.dumps(notebook), as_version=4), {}

    def note_status(cell, execute_reply, **_):
        if execute_reply["content"]["status"] != "ok":
            failed[cell.id] = execute_reply["content"]["ename"]

    options = {"allow_errors": True, "on_cell_executed": note_status, "timeout": 120}
    NotebookClient(node, resources={"metadata": {"path": folder}}, **options).execute()
    texts = {
        cell.id: "\n".join(
            output.get("data", {}).get("text/plain", "")
            + output.get("text", "")
            + (f"Traceback: {output.ename}" if output.output_type == "error" else "")
            for output in cell.get("outputs", ())
        )
        for cell in node.cells
    }
    return texts, failed
