"""The same homework, tests and answers, given to nbgrader."""

from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from benchmarks.homework import KERNEL, Homework, own_version, write_files
from benchmarks.timing import run


def seconds_each(nbgrader: Path, homework: Homework, course: Path, size: int, jobs: int) -> float:
    """It grades one notebook at a time, so it is credited with using every core perfectly."""
    write_notebook(homework, course / "source" / "hw", None)
    run(nbgrader, "generate_assignment", "hw", cwd=course)
    for student in range(size):
        write_notebook(homework, course / "submitted" / f"s{student}" / "hw", student)
    return run(nbgrader, "autograde", "hw", cwd=course).seconds / size / jobs


def write_notebook(homework: Homework, folder: Path, student: int | None) -> None:
    def marked(source: str, name: str, **fields: object) -> nbformat.NotebookNode:
        usual = {"schema_version": 3, "grade": False, "solution": False, "locked": False}
        return new_code_cell(source, metadata={"nbgrader": usual | {"grade_id": name} | fields})

    cells = [new_code_cell(homework.setup)]
    for name, (solution, tests) in homework.questions.items():
        answer = solution if student is None else own_version(solution, student)
        asserts = "\n".join(f"assert {test}" for test in tests)
        cells.append(marked(answer, name, solution=True))
        cells.append(marked(asserts, f"{name}-tests", grade=True, points=1))
    write_files(folder, homework.files)
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), folder / "hw.ipynb")
