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
