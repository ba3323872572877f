"""An IPython shell that runs cells in this process, without any interaction."""

import ast
import contextlib
import fnmatch
import pickle
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from types import CodeType
from typing import TYPE_CHECKING, Any

from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.events import EventManager
from IPython.core.extensions import ExtensionManager
from IPython.core.formatters import DisplayFormatter
from IPython.core.interactiveshell import InteractiveShell
from IPython.extensions.storemagic import StoreMagics
from IPython.utils.text import SList
from traitlets.config import Config

from autograder.engine.protocol.messages import RunCell
from autograder.engine.worker.notebook.outputs import KINDS, Outputs
from autograder.engine.worker.notebook.tracebacks import cell_filename

if TYPE_CHECKING:
    from autograder.checks.experiments.watcher import Watcher

_INSTALLER = re.compile(r"\b(pip[\d.]*|conda|mamba|apt|apt-get)\s+(-\S+\s+)*(un)?install\b")
_INSTALL_NOTE = "Installing packages does nothing when grading: the course's are there already."
# A cell under `%%time` runs as a plain one, so that its statements are counted and have lines.
_TIMED = re.compile(r"\A(\s*(?:%%capture.*\n\s*)?)%%time[ \t]*\n(?=(\s*%%)?)")
_SKIPPED = "isn't on the grader, so we skipped that line."


class _Compiler(CachingCompiler):
    ordinal = 0

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        return cell_filename(self.ordinal)


class _RichestOnly(DisplayFormatter):
    """Formats a value once. Rendering a frame as text and as HTML doubles the cost."""

    pictures = True

    def format(self, obj: Any, include: Any = None, exclude: Any = None) -> Any:
        if not self.pictures and hasattr(type(obj), "savefig"):
            return {}, {}
        if self.ipython_display_formatter(obj):
            return {}, {}
        # Estimators draw themselves in many milliseconds, and in styles that no page of ours keeps.
        if not hasattr(type(obj), "get_params"):
            bundle, metadata = self.mimebundle_formatter(obj, include=include, exclude=exclude)
            if bundle:
                return bundle, metadata
            for mime in KINDS:
                if (data := self.formatters[mime](obj)) is not None:
                    return {mime: data[0] if isinstance(data, tuple) else data}, {}
        try:
            return {"text/plain": repr(obj)}, {}
        except Exception:  # In Jupyter too, a cell goes on after a value that can't be shown.
            return {}, {}


class _Events(EventManager):
    def trigger(self, event: str, *args: Any, **kwargs: Any) -> None:
        # The inline backend closes the figures at this event, and the next piece still needs them.
        if not (event == "post_execute" and Shell.instance().continued):
            super().trigger(event, *args, **kwargs)


class _Publisher(DisplayPublisher):
    def publish(self, data: Any, *args: Any, **kwargs: Any) -> None:
        Shell.instance().outputs.display(data)

    def clear_output(self, wait: bool = False) -> None:
        pass


class _Extensions(ExtensionManager):
    def load_extension(self, module_str: str) -> Any:
        try:
            return super().load_extension(module_str)
        except ModuleNotFoundError:
            Shell.instance().note(f"The extension `{module_str}` {_SKIPPED}")
            return None


class _Store(dict[str, bytes]):
    """What `%store` keeps. IPython's own is a folder, which a runner can't read."""

    def __setitem__(self, key: str, value: Any) -> None:
        super().__setitem__(key, pickle.dumps(value))

    def __getitem__(self, key: str) -> Any:
        return pickle.loads(super().__getitem__(key))

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def keys(self, pattern: str = "*") -> Any:
        return fnmatch.filter(super().keys(), pattern)


class _Hook(DisplayHook):
    def quiet(self) -> bool:
        return Shell.instance().source.rstrip().endswith(";")

    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        Shell.instance().outputs.display(format_dict)

    def log_output(self, format_dict: Any) -> None:
        pass

    def finish_displayhook(self) -> None:
        self._is_active = False


class Shell(InteractiveShell):
    outputs: Outputs
    note: Callable[[str], None]
    # Told how many of the cell's top-level statements have finished.
    progress: Callable[[int], None]
    source = ""
    continued = False
    # Rewrites the paths in a shell command.
    adapt_command: Callable[[str], str] = str
    # Told of each top-level statement, from the first cell that is not a given one.
    watcher: "Watcher | None" = None
    watch_from = 0
    _is_watched = False
    _statements: int | None = None
    _finished = 0
    _depth = 0
    _counted_depth = 1
    _error: BaseException | None = None

    def run(self, cell: RunCell) -> BaseException | None:
        """Run a cell, or its first statements, and return what it raised."""
        self.compile.ordinal = cell.ordinal  # type: ignore[attr-defined]
        self.source = _TIMED.sub(lambda found: found[1] + ("" if found[2] else "#\n"), cell.source)
        self._statements, self._finished, self._error = cell.statements, 0, None
        # `%%capture` runs its body as a cell of its own.
        self._counted_depth = 1 + self.source.lstrip().startswith("%%capture")
        self.progress(0)
        self._is_watched |= (
            self.watcher is not None and not cell.given and cell.ordinal >= self.watch_from
        )
        self.continued = cell.continued
        if cell.count:
            self.execution_count = cell.count
            history: Any = self.history_manager
            for inputs in (history.input_hist_parsed, history.input_hist_raw):
                inputs[cell.count :] = [""] * (cell.count - len(inputs))
        result = self.run_cell(self.source, store_history=cell.count > 0)
        return result.error_before_exec or result.error_in_exec or self._error

    def forget_results(self) -> None:
        """Leave `_`, `__` and `___` as a new shell has them."""
        vars(self.displayhook).update(dict.fromkeys(("_", "__", "___"), ""))
        self.user_ns_hidden.update(dict.fromkeys(("_", "__", "___"), ""))
        self.user_ns["_oh"].clear()

    async def run_ast_nodes(self, nodelist: list[ast.stmt], *args: Any, **kwargs: Any) -> Any:
        self._depth += 1
        try:
            kept = nodelist[: self._statements] if self._depth == self._counted_depth else nodelist
            return await super().run_ast_nodes(kept, *args, **kwargs)
        finally:
            self._depth -= 1

    async def run_code(self, code_obj: CodeType, *args: Any, **kwargs: Any) -> Any:
        watcher = self.watcher if self._is_watched and self._depth == self._counted_depth else None
        if self._depth == self._counted_depth:
            self.progress(self._finished)
            self._finished += 1
        if watcher:
            line = min((line for _, _, line in code_obj.co_lines() if line), default=0)
            watcher.before_statement((self.compile.ordinal, line), _words(code_obj))  # type: ignore[attr-defined]
        failed = await super().run_code(code_obj, *args, **kwargs)  # type: ignore[no-untyped-call]
        if watcher:
            watcher.after_statement()
        return failed

    def _format_exception_for_storage(self, *args: Any, **kwargs: Any) -> Any:
        return {}

    @contextlib.contextmanager
    def _tee(self, channel: str) -> Iterator[None]:
        """Keep no second copy of the output, which IPython does for `%notebook`."""
        yield

    def init_user_ns(self) -> None:
        super().init_user_ns()  # type: ignore[no-untyped-call]
        # IPython's `open` would go around our redirects, and its `exit` takes no status.
        self.user_ns.pop("open", None)
        self.user_ns.update(exit=sys.exit, quit=sys.exit)

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        if self.find_line_magic(magic_name) or magic_name in self.magics_manager.lazy_magics:
            return super().run_line_magic(magic_name, line, _stack_depth + 1)
        # Kernels, Colab and extensions have magics of their own, such as %autosave.
        self.note(f"`%{magic_name}` {_SKIPPED}")
        return None

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        """Show nothing: the error goes into the result, and formatting it would only take time."""
        if self._counted_depth > 1:  # `%%capture` shows its body's error, and doesn't raise it.
            self._error = self._error or sys.exception()

    showsyntaxerror = showindentationerror = debugger = showtraceback

    def ask_exit(self) -> None:
        sys.exit()

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def enable_matplotlib(self, gui: Any = None) -> tuple[str, str]:
        """Keep plots inline, as they are from the start, whichever backend is asked for."""
        return "inline", "inline"

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        text = self._command(self.var_expand(cmd, depth=depth + 1))
        return SList(text.splitlines()) if split else text

    def system(self, cmd: str) -> None:
        sys.stdout.write(self._command(self.var_expand(cmd, depth=1)))

    def _command(self, command: str) -> str:
        if _INSTALLER.search(command):
            self.note(_INSTALL_NOTE)
            return ""
        # A file rather than a pipe, which a background command would hold open for ever.
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            done = subprocess.run(
                self.adapt_command(command),
                shell=True,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
            self.user_ns["_exit_code"] = done.returncode
            output.seek(0)
            return output.read()


def make_shell(outputs: Outputs, note: Callable[[str], None], *, pictures: bool) -> Shell:
    config = Config()
    config.HistoryManager.enabled = False
    shell = Shell.instance(
        config=config,
        compiler_class=_Compiler,
        displayhook_class=_Hook,
        display_pub_class=_Publisher,
    )
    shell.outputs, shell.note, shell.progress = outputs, note, lambda finished: None
    # Otherwise an open bracket is "incomplete input", and from Python 3.13 not a plain SyntaxError.
    shell.compile.reset_compiler_flags()
    shell.events.__class__ = _Events
    shell.extension_manager.__class__ = _Extensions
    shell.db = _Store()
    shell.register_magics(StoreMagics)  # As a Jupyter kernel does.
    shell.display_formatter = _RichestOnly(parent=shell)
    shell.display_formatter.pictures = pictures
    for installer in ("pip", "conda", "mamba", "micromamba", "uv"):
        shell.register_magic_function(lambda line: note(_INSTALL_NOTE), "line", installer)
    return shell


def _words(code: CodeType) -> Iterator[str]:
    """The names that a statement uses as it runs."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType) and constant.co_name.endswith(("comp>", "<genexpr>")):
            yield from _words(constant)
        elif "get_ipython" in code.co_names:  # A line magic has its code in a string.
            yield from re.findall(r"\w+", str(constant))
