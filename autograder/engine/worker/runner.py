"""Runs a notebook's cells and handles requests about its namespace. A snapshot is a fork of it."""

import builtins
import contextlib
import errno
import gc
import os
import signal
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any, Literal

from autograder.engine.protocol import messages as m
from autograder.engine.system.children import has_children
from autograder.engine.system.interpreter import home_variables
from autograder.engine.system.scratch import write_files
from autograder.engine.worker.cases.running import run_live
from autograder.engine.worker.notebook.outputs import TEXT_PER_CELL, Outputs, Stream, valid_text
from autograder.engine.worker.notebook.process_state import process_state
from autograder.engine.worker.notebook.tracebacks import describe, places
from autograder.engine.worker.patches import stubs
from autograder.engine.worker.patches.library_state import LibraryState
from autograder.engine.worker.patches.randomness import Randomness, seed_global_generators
from autograder.engine.worker.patches.redirects import Redirects
from autograder.engine.worker.patches.shell import make_shell
from autograder.engine.worker.transfer.exports import Exports
from autograder.model.result import CellError
from autograder.model.settings import Limits

_NOTES_PER_CELL = 10


class Runner:
    folder: Path
    limits: Limits
    begun: m.Begin

    def __init__(self, *, pictures: bool) -> None:
        self.outputs = Outputs()
        self.notes: dict[str, None] = {}
        self.shell = make_shell(self.outputs, self._note, pictures=pictures)
        self.namespace: dict[str, Any] = self.shell.user_ns
        self.streams = Stream(self.outputs, 1), Stream(self.outputs, 2)
        self.randomness = Randomness()
        self.exports = Exports(self.namespace)
        self.progress_file = -1
        stubs.install(self.namespace, self._note)
        if sys.platform == "linux":
            from autograder.engine.worker.patches import parallel

            parallel.install()

    def remember_libraries(self) -> None:
        self.library_state = LibraryState()
        stubs.keep_plots_inline()

    def run_and_forget(self, sources: list[str]) -> None:
        """Run cells for the warm-up, then discard their names and output."""
        before = dict(self.namespace)
        self.outputs.room = TEXT_PER_CELL
        sys.stdout, sys.stderr = self.streams
        for source in sources:
            self.shell.run(m.RunCell(0, source, False, False, False))
        self.exports.fetch(m.Fetch((), tuple(self.namespace.keys() - before.keys())))
        self.exports.forget()
        self.shell.displayhook.flush()
        self.namespace.clear()
        self.namespace.update(before)
        self.outputs.take()

    def enter(self, scratch: Path, limits: Limits) -> None:
        """Move into a fresh scratch folder, whose path is the same for all of a job's runners."""
        self.limits = limits
        if self.progress_file < 0:
            self.folder = scratch / "work"
            self.progress_file = os.open(scratch.parent / "progress", os.O_WRONLY)
            self.shell.progress = self._record_progress
            os.environ.update(home_variables(scratch / "home"), MPLCONFIGDIR=str(scratch / "home"))
            tempfile.tempdir = str(scratch / "home")
        os.chdir(self.folder)

    def handle(self, request: m.Message) -> m.Message:
        match request:
            case m.Begin():
                return self._begin(request)
            case m.RunCell():
                return self._run_cell(request)
            case m.Inspect():
                gc.freeze()
                return m.Done(process_state(self.folder.parent) == self.state_at_start)
            case m.Fetch():
                with self.library_state.quiet():
                    return self.exports.fetch(request)
            case m.Apply(call):
                with self.library_state.quiet():
                    return m.Applied(self.exports.apply(call))
            case m.BeginTests():
                return self._begin_tests(request)
            case m.EndTests(files):
                return self._end_tests(files)
            case m.RunLive():
                return run_live(request, self.namespace, self.library_state, self.folder)
        raise TypeError(f"a runner can't handle {type(request).__name__}")

    def _begin(self, request: m.Begin) -> m.Done:
        self.begun = request
        sys.argv = [str(self.folder / "submission.py")]
        if request.script:
            self.namespace["__file__"] = sys.argv[0]
        self.outputs.room = self.limits.output_mb * 2**20
        Redirects(self.folder, request.files, self._note).install()
        self.randomness.install()
        self.randomness.restart(request.randomness)
        self.builtins = {k: v for k, v in vars(builtins).items() if k not in ("input", "_")}
        self.library_state.accept_builtins()
        self.state_at_start = process_state(self.folder.parent) if request.shared else None
        return m.Done()

    def _run_cell(self, request: m.RunCell) -> m.Ran:
        if not request.continues:
            self._seed_like_otter()
        sys.stdout, sys.stderr = self.streams
        options = self.library_state.print_options() if request.given else None
        builtin_names = vars(builtins)
        try:
            error = self.shell.run(request)
        finally:
            builtin_names.update(self.builtins)
            self.library_state.restore_overwritten_functions()
        if options is not None:
            self.library_state.accept_print_options(changed_from=options)
        threads = self._tidy()
        outputs, cut = self.outputs.take()
        if cut:
            self._note(
                f"Output was cut short at the limit ({TEXT_PER_CELL:,} characters a cell, "
                f"output_mb = {self.limits.output_mb} in all). That costs no points."
            )
        notes, self.notes = tuple(self.notes), {}
        failure = None
        if error is not None:
            lines = [line for ordinal, line in places(error) if ordinal == request.ordinal]
            failure = CellError(type(error).__name__, describe(error), lines[-1] if lines else 0)
        return m.Ran(outputs, failure, notes, self._exhausted(error), threads, has_children())

    def _tidy(self) -> bool:
        """Keep what a cell left behind from affecting the next. Returns whether threads remain."""
        sys.settrace(None)
        sys.setprofile(None)
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000))
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_REAL, 0)
        threads = threading.active_count() > 1
        if threads:  # A busy thread keeps the GIL this long at each call into NumPy.
            sys.setswitchinterval(1e-5)
        return threads

    def _exhausted(self, error: BaseException | None) -> Literal["memory", "disk", "machine", ""]:
        if isinstance(error, MemoryError):
            return "memory"
        code = error.errno if isinstance(error, OSError) else None
        if code == errno.EFBIG:
            return "disk"
        return "machine" if code in (errno.ENOSPC, errno.EDQUOT) else ""

    def _seed_like_otter(self) -> None:
        if self.begun.seed is None:
            return
        if self.begun.seed_variable:
            self.namespace[self.begun.seed_variable] = self.begun.seed
        else:
            seed_global_generators(self.begun.seed)

    def _begin_tests(self, request: m.BeginTests) -> m.Done:
        os.chdir(self.folder)
        write_files(self.folder, request.files)
        sys.stdout, sys.stderr = self.streams
        if request.reseed:
            self._seed_like_otter()
        return m.Done()

    def _end_tests(self, files: tuple[str, ...]) -> m.Done:
        for name in files:
            with contextlib.suppress(OSError):
                (self.folder / name).unlink()
        return m.Done()

    def _note(self, note: str) -> None:
        if len(self.notes) < _NOTES_PER_CELL:
            self.notes[valid_text(note, 500)] = None

    def _record_progress(self, finished: int) -> None:
        # This goes in a file, because the coordinator reads it after this process has died.
        os.lseek(self.progress_file, 0, os.SEEK_SET)
        os.write(self.progress_file, b"%8d" % finished)
