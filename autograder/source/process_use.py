"""Finds the tests that act on the process they run in, and so must run in the student's.

Run apart from it, such a test might pass the solution and yet check nothing.
"""

import ast
import re
from collections.abc import Iterator

from autograder.source.cases import LISTS_NAMES
from autograder.source.names import defined_names, local_names

_REPLACES = "it replaces or removes something that the student's code would use"
_WATCHES = "it watches or times the student's process"
_RUNS_TEXT = "it runs text or loads a pickle, which may be the student's"
_SETS = "it changes a setting of the process"
_LISTS = "it goes through the notebook's names"
_MEMORY = "it asks where an array's memory is"
_FILES = "it looks at which files exist"
_BY_WORD = {
    **dict.fromkeys(("mock", "pytest_mock", "MonkeyPatch", "builtins", "__builtins__"), _REPLACES),
    **dict.fromkeys(("importlib", "__main__", "get_ipython"), _REPLACES),
    **dict.fromkeys(("timeit", "perf_counter", "process_time", "monotonic", "cProfile"), _WATCHES),
    **dict.fromkeys(("tracemalloc", "gc", "resource", "psutil", "signal", "threading"), _WATCHES),
    **dict.fromkeys(("logging", "subprocess", "multiprocessing"), _WATCHES),
    **dict.fromkeys(("pickle", "joblib", "dill", "cloudpickle"), _RUNS_TEXT),
}
_BY_ATTRIBUTE = {
    **dict.fromkeys(("perf_counter", "process_time", "monotonic", "assertLogs"), _WATCHES),
    **dict.fromkeys(("settrace", "setprofile", "addaudithook", "getsizeof"), _WATCHES),
    **dict.fromkeys(("sympify", "parse_expr", "read_pickle"), _RUNS_TEXT),
    **dict.fromkeys(("set_config", "config_context", "set_option", "option_context"), _SETS),
    **dict.fromkeys(("set_default_dtype", "set_num_threads", "set_default_device"), _SETS),
    **dict.fromkeys(("setrecursionlimit", "chdir", "environ", "getcontext", "rcParams"), _SETS),
    **dict.fromkeys(("shares_memory", "may_share_memory", "data_ptr", "owndata"), _MEMORY),
    **dict.fromkeys(("exists", "isfile", "is_file", "listdir", "glob", "iterdir"), _FILES),
}
_BY_DOTTED_NAME = {"time.time": _WATCHES, "sys.modules": _WATCHES, "torch.load": _RUNS_TEXT}
_CHANGE_A_MAPPING = re.compile("update|pop|clear|setdefault")


def why_live(tree: ast.Module, modules: frozenset[str] = frozenset()) -> str:
    """Why this test has to run in the student's process, or "". `modules` are imported for it."""
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    modules |= set(defined_names(ast.Module([*imports], []))) | {"env"}
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    own = local_names(tree)
    reasons = (r for node in ast.walk(tree) for r in _reasons(node, parents, modules, own))
    return next(filter(None, reasons), "")


def _reasons(
    node: ast.AST, parents: dict[ast.AST, ast.AST], modules: frozenset[str], own: set[str]
) -> Iterator[str | None]:
    match node:
        case ast.alias(name=name) | ast.ImportFrom(module=str(name)):
            parent = getattr(parents[node], "module", None)
            if parent != "scipy":  # Its `signal` is not the system's.
                yield _BY_WORD.get(name.partition(".")[0]) or _BY_WORD.get(
                    name.replace("unittest.", "")
                )
            yield _BY_ATTRIBUTE.get(name) or _BY_DOTTED_NAME.get(f"{parent}.{name}")
        case ast.Name(id="get_ipython" | "__builtins__" | "mock" | "patch" as name):
            yield None if name in own else _REPLACES
        case ast.Name(id="eval" | "exec" | "pickle" | "joblib"):
            yield _RUNS_TEXT
        case ast.Global() | ast.Nonlocal():
            yield "it counts with a variable that the student's process would not share"
        case ast.Name(ctx=ast.Del()) if node.id not in own:
            yield _REPLACES
        case (
            ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del())
        ):
            captures = ast.unparse(node) in ("sys.stdout", "sys.stderr")
            yield _REPLACES if _root(node) in modules and not captures else None
        case ast.Attribute(value=ast.Name(id="env"), attr=name) if _CHANGE_A_MAPPING.match(name):
            yield _REPLACES
        case ast.Attribute(attr=name):
            yield _BY_ATTRIBUTE.get(name) or _BY_DOTTED_NAME.get(f"{_root(node)}.{name}")
        case ast.Call(func=ast.Name(id="setattr" | "delattr"), args=[target, *_]):
            yield _REPLACES if _root(target) in modules else None
        case ast.Call(func=ast.Name(id=name), args=[]) if name in LISTS_NAMES:
            yield None if _looks_up_one_name(parents[node], parents) else _LISTS


def _root(node: ast.AST) -> str:
    """The name at the start of `a.b[0].c`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return str(getattr(node, "id", ""))


def _looks_up_one_name(use: ast.AST, parents: dict[ast.AST, ast.AST]) -> bool:
    """Whether this use of `globals()` is like `"x" in globals()` or `globals()["x"]`."""
    match use, parents.get(use):
        case ast.Compare(left=ast.Constant() | ast.Name(), ops=[ast.In() | ast.NotIn()]), _:
            return True
        case ast.Subscript(slice=ast.Constant(), ctx=ast.Load()), _:
            return True
        case ast.Attribute(attr="get"), ast.Call(args=[ast.Constant(), *_]):
            return True
    return False
