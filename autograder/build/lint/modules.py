"""Finds the ways in which the solutions in a module could reach students."""

from collections.abc import Iterator

from autograder.build.inputs.modules import is_marked
from autograder.build.inputs.source_notebook import Diagnostic, SourceCell
from autograder.build.lint.markers import markers_in_shown_code
from autograder.build.lint.removals import half_removed, removed_lines
from autograder.model.assignment import Assignment
from autograder.source.module_parts import parts_of
from autograder.source.module_repair import module_text
from autograder.source.parsing import compile_error


def unsound_starters(assignment: Assignment) -> Iterator[Diagnostic]:
    for path, data in assignment.starter_files.items():
        starter, text = module_text(data), module_text(assignment.solution_files[path])
        cell = SourceCell(0, "code", text, "solution", shown=starter)
        for fault in (*markers_in_shown_code(cell, starter), *half_removed(cell)):
            yield Diagnostic(f"{path}: {fault.message}")
        if error := compile_error(text):
            yield Diagnostic(f"{path}, line {error.lineno}: {error.msg}.")
        elif error := compile_error(starter):
            yield Diagnostic(
                f"students can't import {path} as they get it (line {error.lineno}: {error.msg}). "
                "Leave a prompt, such as `...`, where the solution was.",
                stops=False,
            )
    for path, data in assignment.files.items():
        if is_marked(path, data):
            yield Diagnostic(
                f"{path} has a marked solution, and the notebook uses it, so students' code could "
                "read it. Move it from `autograder_files` to `student_files`."
            )


def module_solutions(assignment: Assignment) -> Iterator[tuple[str, list[str]]]:
    """The lines that students don't get of each part of a module, with what to call them."""
    own, starters = assignment.solution_files, assignment.starter_files
    for part in parts_of(own):
        lines = module_text(own[part.file]).split("\n")[part.first - 1 : part.last]
        starter = module_text(starters.get(part.file, b""))
        hidden = removed_lines(SourceCell(0, "code", "\n".join(lines), shown=starter))
        # A prompt may well show the signature and the docstring of a function to write.
        hidden = [line for line in hidden if not line.startswith(("def ", "class ", '"""'))]
        yield f"the solution to `{part.name}` in {part.file}", hidden
