"""What can be told about Python source without running it, even where it has syntax errors."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache

# A line of IPython's own: a magic or a shell command.
MAGIC = re.compile(r"^([ \t]*)(?:%%?time(?:it)? +(?=\w)|[%!][%!]?[A-Za-z./].*)", re.MULTILINE)
# A line at the margin that may begin a statement.
STARTER = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
UNFINISHED = ("was never closed", "unterminated triple-quoted", "unexpected EOF")
MAY_FINISH = re.compile(r"""[)\]}]|'{3}|"{3}|^(?:async|def|class) """)
ATTEMPT = re.compile(r"^(?:(?:def|class) +(\w+)|(\w[\w, ]{0,200})=)", re.MULTILINE)
# These bound the work that a file can cause. Longer source is pasted data, and is left whole.
LONGEST_PARSED = 300_000
REACH = 100
MANY_ERRORS = 20
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def parse(source: str) -> ast.Module | None:
    """The tree of a cell, with IPython's own lines passed over; None if it is not Python."""
    tree = _parse(source)
    return None if isinstance(tree, str) else tree


def statements(source: str) -> list[str]:
    """`source` cut into top-level statements, each with the comments below it.

    Joined by newlines they give `source` again. A syntax error spoils only its own statement.
    """
    if len(source) > LONGEST_PARSED:
        return [source]
    lines = source.split("\n")
    if (tree := parse(source)) is not None:
        firsts = [
            min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1
            for node in tree.body
            if node.col_offset == 0
        ]
    else:
        firsts = _first_lines_despite_errors(lines)
    cuts = sorted({0, *firsts})
    return ["\n".join(lines[a:b]) for a, b in zip(cuts, [*cuts[1:], len(lines)], strict=True)]


def code_lines(source: str) -> tuple[str, ...]:
    """The lines that are neither blank nor comments."""
    lines = (line.rstrip() for line in source.split("\n"))
    return tuple(line for line in lines if line and not line.lstrip().startswith("#"))


def words(source: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", source))


@lru_cache(maxsize=512)
def bound_names(source: str, placeholders: bool = False) -> frozenset[str]:
    """Global names that `source` gives a new value; `x = ...` counts only as a placeholder."""
    if (tree := parse(source)) is not None:
        return frozenset(_bindings(tree.body, placeholders))
    parts = statements(source)
    if len(parts) > 1:
        return frozenset().union(*(bound_names(part, placeholders) for part in parts))
    return words(" ".join(map("".join, ATTEMPT.findall(source))))


@lru_cache(maxsize=512)
def fresh_names(source: str) -> frozenset[str]:
    """The names that `source` sets without building on an earlier value, as `x = x / 2` does."""
    if (tree := parse(source)) is None:
        return bound_names(source, True)
    fresh: set[str] = set()
    read: set[str] = set()
    for node in tree.body:
        if not isinstance(node, SCOPES):
            names = (name for name in ast.walk(node) if isinstance(name, ast.Name))
            read.update(name.id for name in names if isinstance(name.ctx, ast.Load))
        bound = set(_bindings([node], placeholders=True))
        # A block may well set a name and then use it.
        fresh |= bound if hasattr(node, "body") else bound - read
    return frozenset(fresh)


def imported_modules(source: str) -> frozenset[str]:
    """Every word of the import lines and `%run` lines, which includes the modules' names."""
    return words(" ".join(re.findall(r"^[ \t]*(?:import|from|%run) .*", source, re.MULTILINE)))


def _parse(source: str) -> ast.Module | str:
    """The tree, or the syntax error's message."""
    if len(source) > LONGEST_PARSED:
        return "too long"
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(MAGIC.sub(_without_magic, source))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            return str(error)


def _without_magic(line: re.Match[str]) -> str:
    # `%time x = f()` keeps its statement. A closing quote may end a string that the line is in.
    if line[0].endswith(" ") and line[0].lstrip().startswith("%time"):
        return line[1]
    return line[0] if '"""' in line[0] or "'''" in line[0] else f"{line[1]}pass"


def _first_lines_despite_errors(lines: list[str]) -> list[int]:
    starts = [index for index, line in enumerate(lines) if STARTER.match(line)]
    starts.append(len(lines))
    firsts, at, errors = [], 0, 0
    while at < len(starts) - 1:
        firsts.append(starts[at])
        end = _statement_end(lines, starts, at, REACH if errors < MANY_ERRORS else 1)
        errors += end is None
        # A stray indent or bracket below a sound line is no part of it.
        if end is None and starts[at] + 1 < starts[at + 1] and parse(lines[starts[at]]):
            firsts.append(starts[at] + 1)
        at = end or at + 1
    return firsts


def _statement_end(lines: list[str], starts: list[int], at: int, reach: int) -> int | None:
    """A bracket, string or decorator may run over lines at the margin: take them while it helps."""
    for end in range(at + 1, min(at + 1 + reach, len(starts))):
        last = "\n".join(lines[starts[end - 1] : starts[end]])
        if end > at + 1 and not MAY_FINISH.search(last) and lines[starts[end - 1] - 1][-1:] != "\\":
            continue
        tree = _parse("\n".join(lines[starts[at] : starts[end]]))
        if not isinstance(tree, str):
            return end
        if not (last.startswith("@") or any(sign in tree for sign in UNFINISHED)):
            break
    return None


def _bindings(body: list[ast.stmt], placeholders: bool) -> Iterator[str]:
    for node in body:
        if isinstance(node, SCOPES):
            yield node.name
        elif isinstance(node, ast.Import | ast.ImportFrom):
            yield from ((name.asname or name.name).partition(".")[0] for name in node.names)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            if node.value and (placeholders or not _is_placeholder(node.value)):
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    yield from _target_names(target)
        else:
            for block in ("body", "orelse", "finalbody", "handlers", "cases"):
                yield from _bindings(getattr(node, block, []), placeholders)


def _target_names(target: ast.expr) -> Iterator[str]:
    if isinstance(target, ast.Name):
        yield target.id
    elif isinstance(target, ast.Starred):
        yield from _target_names(target.value)
    elif isinstance(target, ast.Tuple | ast.List):
        for element in target.elts:
            yield from _target_names(element)


def _is_placeholder(value: ast.expr) -> bool:
    if isinstance(value, ast.Tuple) and value.elts:
        return all(map(_is_placeholder, value.elts))
    return isinstance(value, ast.Constant) and value.value is ...
