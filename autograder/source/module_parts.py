"""The functions, methods and other statements of modules, and which of them some code reaches."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from autograder.model.assignment import Assignment, Question
from autograder.model.cell import Cell
from autograder.source.module_repair import module_text, repaired
from autograder.source.names import defined_names
from autograder.source.parsing import parse_or_empty
from autograder.source.text import bare_lines, words

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


@dataclass(frozen=True)
class Part:
    """A method, or a top-level statement. A class's own part is all that is not its methods."""

    # "" in a notebook.
    file: str
    # The class of a method, or "".
    owner: str
    names: tuple[str, ...]
    uses: frozenset[str]
    # Its lines, from 1, and its code without layout or comments.
    first: int
    last: int
    code: str
    node: ast.stmt

    @property
    def name(self) -> str:
        return ".".join(filter(None, (self.owner, ", ".join(self.names))))

    @property
    def key(self) -> str:
        """What `Assignment.module_answers` calls it."""
        return f"{self.file}:{self.name}"


def modules_in_use(assignment: Assignment, handed_in: Mapping[str, bytes]) -> dict[str, bytes]:
    """The students' modules as they lie beside a submission with these files."""
    files = {**assignment.starter_files, **handed_in, **assignment.files}
    return {p: files[p] for p in assignment.student_files if p.endswith(".py") and p in files}


def expected_names(assignment: Assignment) -> dict[str, dict[str, bool]]:
    """Each of the students' modules, with its starter's names, and whether each is a variable."""
    expected: dict[str, dict[str, bool]] = {
        path: {} for path in assignment.student_files if path.endswith(".py")
    }
    for part in parts_of(assignment.starter_files):
        if not part.owner and isinstance(part.node, (*FUNCTIONS, ast.ClassDef, ast.Assign)):
            expected[part.file] |= dict.fromkeys(part.names, isinstance(part.node, ast.Assign))
    return expected


def parts_of(files: Mapping[str, bytes]) -> list[Part]:
    return [part for path in files if path.endswith(".py") for part in _parts(path, files[path])]


@lru_cache(maxsize=64)
def _parts(path: str, data: bytes) -> tuple[Part, ...]:
    return tuple(_parts_in(path, parse_or_empty(repaired(module_text(data))[0]).body))


def parts_of_helpers(assignment: Assignment) -> list[Part]:
    """The parts of the instructor's modules, through which code may reach a student's."""
    files = assignment.judges_files
    return parts_of({p: data for p, data in files.items() if p not in assignment.student_files})


def parts_of_cells(cells: Iterable[Cell]) -> list[Part]:
    code = (cell.source for cell in cells if cell.kind == "code" and cell.role != "check")
    return [part for source in code for part in _parts_of_cell(source)]


@lru_cache(maxsize=512)
def _parts_of_cell(source: str) -> tuple[Part, ...]:
    return tuple(_parts_in("", parse_or_empty(source).body))


def _parts_in(file: str, body: list[ast.stmt], owner: str = "") -> Iterator[Part]:
    for node in body:
        first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        inner: list[ast.AST] = [node]
        methods: list[ast.stmt] = []
        if isinstance(node, ast.ClassDef):
            methods = [each for each in node.body if isinstance(each, FUNCTIONS)]
            inner = [each for each in ast.iter_child_nodes(node) if each not in methods]
        nodes = [each for top in inner for each in ast.walk(top)]
        names = defined_names(ast.Module([node], [])) or _changed(nodes)
        uses = frozenset(filter(None, map(_word, nodes)))
        code = " ".join(filter(None, map(_token, nodes)))
        part = Part(file, owner, names, uses, first, node.end_lineno or first, code, node)
        if isinstance(node, ast.Import | ast.ImportFrom):
            # Importing two names together doesn't make one depend on the other.
            for alias in node.names:
                name = (alias.asname or alias.name).partition(".")[0]
                yield replace(part, names=(name,), uses=words(alias.name), code=alias.name)
        else:
            yield part
        yield from _parts_in(file, methods, getattr(node, "name", ""))


def _changed(nodes: list[ast.AST]) -> tuple[str, ...]:
    """The names that a statement such as `model.fit(X)` or `Net.loss = loss` may change."""
    targets = (n for n in nodes if isinstance(n, ast.Attribute | ast.Subscript))
    return tuple(dict.fromkeys(filter(None, (_word(target.value) for target in targets))))


def _word(node: ast.AST) -> str:
    return str(getattr(node, "id", "") or getattr(node, "attr", ""))


def _token(node: ast.AST) -> str:
    """A node without its children. `ast.dump` would recurse, which long code can't bear."""
    plain = (v for _, v in ast.iter_fields(node) if not isinstance(v, ast.AST | list))
    return f"{type(node).__name__}{list(plain)}"


def mentioned_by(question: Question, cells: Iterable[Cell]) -> frozenset[str]:
    """The words of the question's tests, and the names that its cells use."""
    own = parts_of_cells(cell for cell in cells if cell.question == question.name)
    code = (part for part in own if not isinstance(part.node, ast.Import | ast.ImportFrom))
    tests = words("\n".join(line for case in question.cases for line in bare_lines(case.source)))
    return tests.union(*(part.uses for part in code))


def reached(mentioned: Iterable[str], parts: Iterable[Part], *, whole_classes: bool) -> list[Part]:
    """The parts that code with these words may run, going by names.

    A method counts once its class is reached and it is named, or at once with `whole_classes`.
    """
    known, found, rest = set(mentioned), list[Part](), list(parts)

    def is_reached(part: Part) -> bool:
        is_named = not known.isdisjoint(part.names)
        if not part.owner:
            return is_named
        return part.owner in known and (is_named or whole_classes or part.names == ("__init__",))

    while new := list(filter(is_reached, rest)):
        found, rest = found + new, [part for part in rest if not is_reached(part)]
        known.update(*(part.uses for part in new))
    return found
