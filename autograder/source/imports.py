"""What code imports, found without importing anything."""

import ast
import re
from collections.abc import Iterable

from autograder.source.parsing import parse_or_empty
from autograder.source.text import words

# Text, not syntax trees: cells hold magics, doctests hold prompts, and handouts hold gaps.
_STATEMENT = re.compile(
    r"(?:^|[;:])[ \t]*(?:(?:>>>|\.\.\.)[ \t]+)?"
    r"(?:from[ \t]+(?P<package>[\w.]+)[ \t]+)?import\b[ \t]*"
    r"(?P<names>\([^()]*\)|(?:\\\n|[\w.,* \t])+)",
    re.MULTILINE,
)


def named_imports(code: str) -> set[str]:
    """The dotted names that code imports, modules or not: `from a import b` gives `a` and `a.b`."""
    found: set[str] = set()
    for match in _STATEMENT.finditer(re.sub(r"#.*", "", code)):
        names = re.findall(r"([\w.]+)(?:\s+as\s+\w+)?", match["names"])
        if package := match["package"]:
            found.update([package], (f"{package}.{name}" for name in names))
        else:
            found.update(names)
    return found


def imported_modules(source: str) -> frozenset[str]:
    """Every word of the import lines and `%run` lines, which includes the modules' names."""
    return words(" ".join(re.findall(r"^[ \t]*(?:import|from|%run) .*", source, re.MULTILINE)))


def imported_names(sources: Iterable[str]) -> dict[str, str]:
    """What top-level imports bind: `np` to "numpy", `isclose` to "math:isclose"."""
    names = {}
    for tree in map(parse_or_empty, sources):
        for node in tree.body:
            if isinstance(node, ast.Import):
                for alias in node.names:
                    top = alias.name.partition(".")[0]
                    names[alias.asname or top] = alias.name if alias.asname else top
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names |= {a.asname or a.name: f"{node.module}:{a.name}" for a in node.names}
    return names
