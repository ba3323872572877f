"""Small source notebooks in Otter's format, for the build's tests."""

import json
import textwrap

FUNCTION_TESTS = "tests: {ok_format: false}"
SQUARE = "def square(x):\n    return x * x # SOLUTION"


def cell(kind, text, **fields):
    made = {"cell_type": kind, "metadata": {}, "source": textwrap.dedent(text).strip("\n")}
    if kind == "code":
        made |= {"outputs": [], "execution_count": None}
    return made | fields


def code(text, **fields):
    return cell("code", text, **fields)


def markdown(text, **fields):
    return cell("markdown", text, **fields)


def raw(text):
    return cell("raw", text)


def saved_output(text):
    result = {"output_type": "execute_result", "metadata": {}, "execution_count": 1}
    return [result | {"data": {"text/plain": text}}]


def with_config(settings, test):
    return f'""" # BEGIN TEST CONFIG\n{settings}\n""" # END TEST CONFIG\n{test}'


def question(name="q1", solution=SQUARE, tests=("square(2) == 4",), settings=""):
    """Alone in a notebook with no config, its solution is cell 4 and its first test cell 7."""
    as_cell = lambda item: code(item) if isinstance(item, str) else item  # noqa: E731
    cells = [raw(f"# BEGIN QUESTION\nname: {name}\n{settings}"), markdown(f"Answer {name}.")]
    cells += [raw("# BEGIN SOLUTION"), as_cell(solution), raw("# END SOLUTION")]
    if tests:
        cells += [raw("# BEGIN TESTS"), *map(as_cell, tests), raw("# END TESTS")]
    return [*cells, raw("# END QUESTION")]


def write_notebook(folder, cells, name="hw", files=None, **metadata):
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in (files or {}).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text if isinstance(text, bytes) else text.encode())
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    notebook = {"cells": cells, "metadata": {"kernelspec": kernel} | metadata}
    path = folder / f"{name}.ipynb"
    path.write_text(json.dumps(notebook | {"nbformat": 4, "nbformat_minor": 4}))
    return path


def write_source(folder, cells=None, config="", **options):
    """The config cell comes last, so that it moves no other cell's number."""
    cells = question() if cells is None else cells
    ending = [raw(f"# ASSIGNMENT CONFIG\n{config}")] if config else []
    return write_notebook(folder, [*cells, *ending], **options)


def files_in(folder):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def answered(handout, **answers):
    """The student's notebook, as JSON, with these answers typed in."""
    notebook = json.loads(handout.read_text(encoding="utf-8"))
    for saved in notebook["cells"]:
        saved["source"] = answers.get(saved["id"].removesuffix("-answer"), saved["source"])
    return notebook
