"""Runs sealed tests. No student code runs in this process, so none can change a verdict."""

import contextlib
import itertools
import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass, field
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle
import msgspec
import numpy as np

from autograder.engine.protocol import messages as m
from autograder.engine.system.interpreter import home_variables
from autograder.engine.worker import transfer
from autograder.engine.worker.cases.cells import SealedGlobals
from autograder.engine.worker.cases.failures import explain
from autograder.engine.worker.cases.judge_names import judge_names, with_true_types
from autograder.engine.worker.cases.laboratory import Laboratory, for_a_rerun
from autograder.engine.worker.cases.running import Scope, run_case, without_shadowed_builtins
from autograder.engine.worker.patches import library_state
from autograder.engine.worker.patches.randomness import Randomness, Seedings, seed_global_generators
from autograder.engine.worker.transfer.link import Link, Namespace, Stopped
from autograder.model.result import Measurement

# What is printed from there is a repeat of what student code printed.
_REPEATS_PRINTS = os.path.dirname(transfer.__file__)
_UNREADABLE = m.Verdict("failed", "Your code gave an answer that the tests can't read.")


@dataclass
class _Session:
    """One student's values for one question, and what its tests have done to them so far."""

    opened: m.OpenSession
    link: Link
    cell_globals: SealedGlobals
    # None until the first test has decoded them.
    values: dict[str, Any] | None = None
    # The instructor's helper modules start afresh, so no student's grade depends on another's.
    helpers: dict[str, ModuleType] = field(default_factory=dict)


class Judge:
    """Runs sealed tests. `exchange` sends a call to the student's process and gives the reply."""

    folder: Path

    def __init__(self, exchange: Callable[[bytes], m.Applied]) -> None:
        self.exchange = exchange
        self.randomness = Randomness()
        self.seedings = Seedings()
        self.sessions: dict[int, _Session] = {}
        self.laboratories: dict[int, Laboratory] = {}
        # What the experiments have learnt of one author's tables. It is never used for another's.
        self._author, self._located = 0, dict[str, Any]()
        self._numbers = itertools.count(1)
        self.helper_names: list[str] = []

    def enter(self, folder: Path) -> None:
        self.folder = folder
        os.chdir(folder)
        os.environ.update(home_variables(folder), MPLCONFIGDIR=str(folder))
        tempfile.tempdir = str(folder)
        self.randomness.install()
        self.seedings.install()
        self.print_options = library_state.print_options()
        scripts = {path.relative_to(folder).with_suffix("").parts for path in folder.rglob("*.py")}
        self.helper_names = sorted({".".join(p[:n]) for p in scripts for n in range(1, len(p) + 1)})

    def open(self, request: m.OpenSession) -> None:
        self.sessions = {key: each for key, each in self.sessions.items() if key in request.keep}
        if request.author != self._author:
            self._author, self._located = request.author, {}
        link = Link(self.exchange, self._before_call, request.libraries)
        cell_globals = SealedGlobals(link, request.found.has_objects)
        self.sessions[request.session] = _Session(request, link, cell_globals)

    def run(self, request: m.RunSealed) -> m.Verdict:
        """Run a test, for its verdict or for the experiments that an earlier run of it started."""
        case = request.case
        if request.laboratory:
            laboratory = self.laboratories.pop(request.laboratory)
            laboratory.begin_rerun()
            if request.session:
                self._run(request, laboratory)
            laboratory.end_rerun()
            found = laboratory.found
            verdict = explain(found, case, _REPEATS_PRINTS) if found else m.Verdict("passed")
        else:
            verdict = self._run(request, laboratory := Laboratory())
        if verdict.outcome != "passed" or not laboratory.wanted_change:
            return verdict
        self.laboratories[number := next(self._numbers)] = laboratory
        return msgspec.structs.replace(verdict, change=laboratory.wanted_change, laboratory=number)

    def _run(self, request: m.RunSealed, laboratory: Laboratory) -> m.Verdict:
        session, case = self.sessions[request.session], request.case
        link = laboratory.link = session.link
        laboratory.located = self._located
        link.begin_case(case.use, is_plain=case.plain)
        if case.uses_checks:
            vars(import_module("autograder.checks.experiments.lab"))["current"] = laboratory
        with self._as_new(session, case.source):
            try:
                scope = self._scope(session, request)
            except Stopped:
                return _UNREADABLE
            except Exception as error:
                return m.Verdict("broken", detail=f"{type(error).__name__}: {error}")
            laboratory.answers = session.values or {}
            options = session.opened.found.print_options if case.is_doctest else ()
            verdict = run_case(scope, options, request)
        scores = sys.modules.get("autograder.checks.core.scores")
        taken = scores.take_scores() if scores else ()
        if link.stopped:
            return m.Verdict("broken", detail=link.refusal) if link.refusal else _UNREADABLE
        measured = tuple(Measurement(*astuple(each)) for each in taken)
        return msgspec.structs.replace(verdict, use=link.observed_use(), measurements=measured)

    def _scope(self, session: _Session, request: m.RunSealed) -> Scope:
        link, found, case = session.link, session.opened.found, request.case
        if session.values is None:
            session.values = {name: link.decode(data, name) for name, data in found.values.items()}
        values = session.values
        helpers = judge_names(link, plain=case.plain)
        given = {"__name__": "given_cells", **helpers}
        exec(_compiled(request.preamble), given)
        del given["__name__"]
        names = without_shadowed_builtins(values, case, request.answers) | given
        known = values | given
        env = Namespace(link, known, {*found.values, *found.undefined})

        def on_rebound(name: str, value: Any) -> None:
            if name in values:
                values[name] = known[name] = value
                session.cell_globals.follow(name, value)

        link.on_rebound = on_rebound
        rewrite = for_a_rerun if request.laboratory else with_true_types
        shared = session.cell_globals.begin(case, names) if case.cell else {}
        return Scope(names, env, rewrite, helpers, _REPEATS_PRINTS, shared)

    @contextlib.contextmanager
    def _as_new(self, session: _Session, source: str) -> Iterator[None]:
        """Run a test as if no other question's had run in this process."""
        self.randomness.restart(0)
        if session.opened.seed is not None:
            seed_global_generators(session.opened.seed)
        self.seedings.take()
        sys.modules.update(session.helpers)
        try:
            with warnings.catch_warnings(action="ignore"), np.errstate():
                yield
        finally:
            session.helpers = {name: sys.modules.pop(name) for name in self._loaded_helpers()}
            if session.opened.found.print_options or "option" in source:
                library_state.set_print_options(self.print_options)

    def _loaded_helpers(self) -> list[str]:
        return [
            name
            for name in self.helper_names
            if (getattr(sys.modules.get(name), "__file__", "") or "").startswith(str(self.folder))
        ]

    def _before_call(self) -> set[str]:
        # The student's process can't import a helper that only the judge has.
        for name in self._loaded_helpers():
            cloudpickle.register_pickle_by_value(sys.modules[name])
        return self.seedings.take()


@lru_cache(maxsize=1024)
def _compiled(preamble: str) -> CodeType:
    return compile(preamble, "<given cells>", "exec", dont_inherit=True)
