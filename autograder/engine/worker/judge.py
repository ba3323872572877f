"""Runs sealed tests. No student code runs in this process, so none can change a verdict."""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cloudpickle

from autograder.engine.protocol import messages as m
from autograder.engine.system.interpreter import home_variables
from autograder.engine.worker.cases.running import imported, run_case
from autograder.engine.worker.patches.randomness import Randomness
from autograder.engine.worker.transfer.standins import Link, Namespace, Stopped
from autograder.source.cases import names_used


class Judge:
    """Runs sealed tests. `exchange` sends a call to the student's process and gives the reply."""

    folder: Path

    def __init__(self, exchange: Callable[[bytes], bytes]) -> None:
        self.link = Link(exchange, self._before_pickling)
        self.randomness = Randomness()
        self.encoded: dict[str, bytes] = {}
        self.decoded: dict[str, Any] = {}
        self.helper_names: list[str] = []

    def enter(self, folder: Path) -> None:
        self.folder = folder
        os.chdir(folder)
        os.environ.update(home_variables(folder), MPLCONFIGDIR=str(folder))
        tempfile.tempdir = str(folder)
        self.randomness.install()
        scripts = {path.relative_to(folder).with_suffix("").parts for path in folder.rglob("*.py")}
        self.helper_names = sorted({".".join(p[:n]) for p in scripts for n in range(1, len(p) + 1)})

    def run(self, request: m.RunSealed) -> m.Verdict:
        if request.values is not None:
            self.encoded, self.decoded = request.values, {}
            # The instructor's helpers start afresh, so no student's grade depends on another's.
            for name in self._loaded_helpers():
                del sys.modules[name]
        self.link.stopped = False
        self.randomness.restart(0)
        try:
            namespace = self._namespace(request)
        except Stopped:
            return m.Verdict("failed", "One of your values can't be read by the tests.")
        verdict = run_case(request.case, namespace, Namespace(self.link), "", request.observe)
        if self.link.stopped:
            return m.Verdict("failed", "Your code gave an answer that the tests can't read.")
        return verdict

    def _namespace(self, request: m.RunSealed) -> dict[str, Any]:
        namespace = {}
        for name in names_used(request.case):
            if name in request.imports:
                namespace[name] = imported(request.imports[name])
            elif name in self.encoded:
                if name not in self.decoded:
                    self.decoded[name] = self.link.decode(self.encoded[name])
                namespace[name] = self.decoded[name]
        return namespace

    def _loaded_helpers(self) -> list[str]:
        return [
            name
            for name in self.helper_names
            if (getattr(sys.modules.get(name), "__file__", "") or "").startswith(str(self.folder))
        ]

    def _before_pickling(self) -> None:
        # The student's process can't import a helper that only the judge has.
        for name in self._loaded_helpers():
            cloudpickle.register_pickle_by_value(sys.modules[name])
