"""Runs a notebook's cells and handles requests about its namespace. A snapshot is a fork of it."""

import builtins
import errno
import gc
import os
import re
import signal
import sys
import tempfile
import threading
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from msgspec import structs

from autograder.engine.protocol import messages as m
from autograder.engine.sandbox.landlock import MOVES_ABI
from autograder.engine.sandbox.namespaces import SHARED_MEMORY
from autograder.engine.system.children import has_children
from autograder.engine.system.interpreter import home_variables
from autograder.engine.system.scratch import HOME, WORK, remove, write_files
from autograder.engine.worker.cases.running import run_live
from autograder.engine.worker.notebook.outputs import TEXT_PER_CELL, Outputs, Stream, valid_text
from autograder.engine.worker.notebook.process_state import (
    has_threads,
    held_resources,
    maps_shared_memory,
)
from autograder.engine.worker.notebook.tracebacks import describe, places, with_module_place
from autograder.engine.worker.patches import stubs
from autograder.engine.worker.patches.devices import CpuFallback
from autograder.engine.worker.patches.library_state import LibraryState, print_options
from autograder.engine.worker.patches.randomness import Randomness, seed_global_generators
from autograder.engine.worker.patches.redirects import Redirects
from autograder.engine.worker.patches.shell import make_shell
from autograder.engine.worker.patches.student_modules import StudentModules
from autograder.engine.worker.patches.temporary import TemporaryFolder, move_by_copying
from autograder.engine.worker.transfer.exports import Exports
from autograder.model.result import CellError
from autograder.model.settings import Limits

_NOTES_PER_CELL = 10
_CHECKS_PROCESS = "autograder.checks.core.student_process"
_SETTINGS = (bool, int, float, str, type(None))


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
        self.cpu_fallback = CpuFallback(self._note)
        self.modules = StudentModules(self._note)
        self.progress_file = -1
        self.new_fits: dict[str, bytes] = {}
        self.temporary: TemporaryFolder | None = None
        # Whether the code may read its own /proc, which a fork can't under Landlock alone.
        self.needs_proc = False
        # The ids of the snapshots that this runner has forked.
        self.snapshots: set[int] = set()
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
        self.exports.encode_names(m.Fetch((), tuple(self.namespace.keys() - before.keys())))
        self.exports.forget()
        self.shell.forget_results()
        self.namespace.clear()
        self.namespace.update(before)
        self.outputs.take()

    def open_progress(self, path: str) -> None:
        """Open the file while it is still in reach. A runner inherits it from its fork server."""
        if self.progress_file < 0:
            self.progress_file = os.open(path, os.O_WRONLY)
            self.shell.progress = self._record_progress

    def enter(self, scratch: Path, limits: Limits) -> None:
        """Move into a fresh scratch folder, whose path is the same for all of a job's runners."""
        self.limits = limits
        if not hasattr(self, "folder"):
            self.folder = scratch / WORK
            os.environ.update(home_variables(scratch / HOME), MPLCONFIGDIR=str(scratch / HOME))
            tempfile.tempdir = str(scratch / HOME)
        os.chdir(self.folder)

    def handle(self, request: m.Message) -> m.Message | None:
        match request:
            case m.Watch():
                self._watch(request)
                return None
            case m.Begin():
                return self._begin(request)
            case m.RunCell():
                return self._run_cell(request)
            case m.Inspect(to_share):
                return m.Done(self._can_fork(to_share))
            case m.Fetch():
                with self.library_state.quiet():
                    return self._fetch(request)
            case m.Apply(call):
                return self.exports.apply(call)
            case m.BeginTests(reseed):
                return self._begin_tests(reseed)
            case m.Remove(paths):
                for path in paths:
                    remove(self.folder.parent / path)
                return m.Done()
            case m.RunLive():
                for folder in {self.folder, Path.cwd()} if request.files else ():
                    write_files(folder, request.files)
                return run_live(request, self.namespace, self.library_state, self.folder)
        raise TypeError(f"a runner can't handle {type(request).__name__}")

    def stand_in_for_namespaces(self, landlock_abi: int) -> None:
        """Make up, in Python, for a /tmp and a /dev/shm that are not the notebook's own."""
        self.temporary = TemporaryFolder(self.folder.parent)
        self.shell.adapt_command = self.temporary.in_code
        if 0 < landlock_abi < MOVES_ABI:
            move_by_copying()
        if sys.platform == "linux":
            from autograder.engine.worker.patches import parallel

            parallel.share_memory_in(self.folder.parent / SHARED_MEMORY)
            parallel.connect_without_addresses()

    def _begin(self, request: m.Begin) -> m.Done:
        self.begun = request
        sys.argv = [str(self.folder / "submission.py")]
        if request.script:
            self.namespace["__file__"] = sys.argv[0]
        self.outputs.room = self.limits.output_mb * 2**20
        Redirects(self.folder, request.files, self._note).install()
        self.modules.install(self.folder, request.modules, self.limits.cell_seconds)
        if self.temporary:
            self.temporary.install()
        if request.watched:
            import_module("autograder.engine.worker.patches.watching").install()
        self.cpu_fallback.prepare_for_modules(self.folder)
        self.randomness.install()
        self.randomness.restart(request.randomness)
        self.builtins = {k: v for k, v in vars(builtins).items() if k not in ("input", "_")}
        self.library_state.accept_builtins()
        self.resources_at_start = held_resources() if sys.platform == "linux" else None
        return m.Done()

    def _watch(self, request: m.Watch) -> None:
        from autograder.checks.experiments import watcher
        from autograder.engine.worker.patches import saved_fits

        self.shell.watch_from = request.start
        self.shell.watcher = watcher.current = watcher.Watcher(self.namespace, request.change)
        if request.change:  # An experiment looks only at models and numbers.
            self.shell.display_formatter.pictures = False  # type: ignore[union-attr]
        if request.fits is not None:
            sys.stdout, sys.stderr = self.streams
            saved_fits.current = saved_fits.SavedFits(request.fits, watcher.current)
            self.new_fits = saved_fits.current.new

    def _can_fork(self, to_share: bool) -> bool:
        if to_share:
            gc.freeze()
        try:
            return not (
                self.needs_proc
                or has_threads()
                or has_children(self.snapshots)
                or held_resources() != self.resources_at_start
                or (to_share and (Path.cwd() != self.folder or maps_shared_memory()))
            )
        except PermissionError:  # Under Landlock alone, a snapshot can't read its own /proc.
            return threading.active_count() == 1 and not has_children()

    def _fetch(self, request: m.Fetch) -> m.Values:
        known = self.namespace
        values, has_objects = self.exports.encode_names(request)
        options = self.library_state.print_options_to_try() if request.print_options else ()
        return m.Values(
            values,
            tuple(name for name in request.names if name not in known),
            tuple(name for name in request.names if known.get(name) is Ellipsis),
            has_objects,
            tuple({k: v for k, v in each.items() if type(v) in _SETTINGS} for each in options),
        )

    def _run_cell(self, request: m.RunCell) -> m.Ran:
        self.needs_proc |= bool(self.temporary and re.search("psutil|/proc/", request.source))
        if request.moves_tmp and self.temporary:
            request = structs.replace(request, source=self.temporary.in_code(request.source))
        if not request.continues:
            self._seed_like_otter()
        sys.stdout, sys.stderr = self.streams
        self.exports.forget()
        self.cpu_fallback.prepare_for(request.source)
        options = print_options() if request.given else None
        builtin_names = vars(builtins)
        try:
            error = self.shell.run(request)
        finally:
            builtin_names.update(self.builtins)
            self.library_state.restore_overwritten_functions()
        if options is not None:
            self.library_state.accept_print_options(changed_from=options)
        self._tidy()
        outputs, cut = self.outputs.take()
        if cut:
            self._note(
                f"Output was cut short at the limit ({TEXT_PER_CELL:,} characters a cell, "
                f"output_mb = {self.limits.output_mb} in all). That costs no points."
            )
        notes, self.notes = tuple(self.notes), {}
        failure = raised_at = None
        if error is not None:
            lines = [line for ordinal, line in places(error) if ordinal == request.ordinal]
            failure = CellError(
                type(error).__name__,
                with_module_place(describe(error), error),
                lines[-1] if lines else 0,
            )
            raised_at = next(reversed(places(error)), None)
        children = has_children(self.snapshots)
        fits = {key: self.new_fits.pop(key) for key in list(self.new_fits)}
        return m.Ran(outputs, failure, notes, self._exhausted(error), children, raised_at, fits)

    def _tidy(self) -> None:
        """Keep what a cell left behind from affecting the next."""
        sys.settrace(None)
        sys.setprofile(None)
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000))
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_REAL, 0)
        if threading.active_count() > 1:  # A busy one keeps the GIL this long at each NumPy call.
            sys.setswitchinterval(1e-5)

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

    def _begin_tests(self, reseed: bool) -> m.Done:
        sys.stdout, sys.stderr = self.streams
        self.exports.shared.save_new()
        self.modules.seconds = self.limits.test_seconds
        if sys.platform == "linux" and (ours := sys.modules.get(_CHECKS_PROCESS)):
            vars(ours)["can_fork"] = lambda: self._can_fork(to_share=False)
        if reseed:
            self._seed_like_otter()
        return m.Done()

    def _note(self, note: str) -> None:
        if len(self.notes) < _NOTES_PER_CELL:
            self.notes[valid_text(note, 500)] = None

    def _record_progress(self, finished: int) -> None:
        # This goes in a file, because the coordinator reads it after this process has died.
        os.lseek(self.progress_file, 0, os.SEEK_SET)
        os.write(self.progress_file, b"%8d" % finished)
