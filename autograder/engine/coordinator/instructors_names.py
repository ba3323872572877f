"""The names that mean to a test what the instructor made them mean, whatever a student did."""

import ast
import builtins
from collections import Counter
from collections.abc import Collection

from autograder.model.assignment import Assignment, Case, Question
from autograder.model.cell import Cell
from autograder.source.cases import env_keys, names_used
from autograder.source.imports import imported_names
from autograder.source.names import defined_names, free_names, read_names
from autograder.source.parsing import parse_or_empty
from autograder.source.process_use import why_live

# Otter's own zip has no notebook to say so.
_CUSTOMARY = {"np": "numpy", "pd": "pandas", "math": "math"}


class InstructorsNames:
    """The imports of the given cells and the solution, and given functions and constants."""

    def __init__(self, assignment: Assignment) -> None:
        code = [c for c in (*assignment.handout, *assignment.solution) if c.kind == "code"]
        code += [Cell("code", c.source) for q in assignment.questions for c in q.cases if c.cell]
        code = list({cell.source: cell for cell in code if cell.role != "check"}.values())
        given = [cell.source for cell in code if cell.role == "given"]
        # After `from sklearn import tree`, a handout may well go on to `tree = ...`.
        set_by = Counter(name for c in code for name in defined_names(c.source, imports=False))
        set_by.update(name for question in assignment.questions for name in question.defines)
        installed = {name.partition(".")[0] for name in assignment.imports}
        helpers = {path.partition("/")[0].removesuffix(".py") for path in assignment.files}
        helpers -= {path.partition("/")[0].removesuffix(".py") for path in assignment.student_files}

        def imports(sources: list[str], packages: set[str]) -> dict[str, str]:
            found = imported_names(sources).items()
            return {n: t for n, t in found if n not in set_by and _package(t) in packages}

        # For a live test, which shares the helper modules with the student's code.
        self.imports = imports(given, installed)
        self.always = frozenset(self.imports)
        self._code = {n: _import(n, t) for n, t in imports(given, installed | helpers).items()}
        anywhere = imports([cell.source for cell in code], installed) if code else _CUSTOMARY
        # Asking for these may be the question, so they count only once the student has the name.
        self._if_defined = {n: _import(n, t) for n, t in anywhere.items() if n not in self._code}
        self._is_bare = not code
        read = {
            name
            for cell in code
            for node in parse_or_empty(cell.source).body
            if cell.role != "given" or not isinstance(node, ast.FunctionDef)
            for name in read_names(node)
        }
        self._needs: dict[str, tuple[str, ...]] = {}
        for node in (node for source in given for node in parse_or_empty(source).body):
            if isinstance(node, ast.FunctionDef) and set_by[node.name] == 1:
                self._add_function(ast.Module([node], []), node.name, set_by)
            # A constant that no cell reads, such as a tolerance, is there for the tests.
            elif (name := _constant(node)) and set_by[name] == 1 and name not in read:
                self._code[name] = ast.unparse(node)

    def _add_function(self, function: ast.Module, name: str, taken: Collection[str]) -> None:
        free = (each for each in free_names(function) if each != name)
        needs = tuple(each for each in free if each in taken or not hasattr(builtins, each))
        if self._code.keys() >= set(needs) and not why_live(function, self.always):
            self._code[name], self._needs[name] = ast.unparse(function), needs

    def in_preamble(self, question: Question) -> frozenset[str]:
        return frozenset(
            (*self._code, *(self._if_defined if question.defines or self._is_bare else ()))
        )

    def preamble(self, question: Question, case: Case, undefined: Collection[str]) -> str:
        """The code that defines these names for a sealed case."""
        names = [*names_used(case), *sorted(env_keys(case))]
        for name in names:
            names += [each for each in self._needs.get(name, ()) if each not in names]
        wanted = self.in_preamble(question).intersection(names)
        lines = [code for name, code in self._code.items() if name in wanted]
        conditional = wanted.intersection(self._if_defined).difference(undefined)
        return "\n".join([*(self._if_defined[name] for name in sorted(conditional)), *lines])


def _constant(node: ast.stmt) -> str:
    """The name that this statement sets to a number, or ""."""
    match node:
        case ast.Assign(targets=[ast.Name(id=name)], value=ast.Constant(value=int() | float())):
            return name
    return ""


def _package(target: str) -> str:
    return target.partition(":")[0].partition(".")[0]


def _import(name: str, target: str) -> str:
    module, _, attribute = target.partition(":")
    return (
        f"from {module} import {attribute} as {name}" if attribute else f"import {module} as {name}"
    )
