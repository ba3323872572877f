"""Grading on dask.distributed. Each worker runs an ordinary engine of its own."""

import contextlib
import logging
import sys
import threading
import time
import weakref
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any, Self

import msgspec

from autograder.engine.coordinator.engine import Engine
from autograder.engine.coordinator.limits import Cancelled
from autograder.engine.coordinator.pool import Pool
from autograder.engine.coordinator.versions import library_versions
from autograder.engine.sandbox import Sandbox
from autograder.errors import EngineError, InputError
from autograder.model.assignment import Assignment
from autograder.model.result import Result
from autograder.model.submission import Submission
from autograder.version import __version__

_CONNECT_SECONDS = 10
_POLL_SECONDS = 1
# Batch queues can take a while to start a worker.
_WAIT_FOR_WORKERS_SECONDS = 600
_ATTEMPTS = 5
_log = logging.getLogger("autograder")


def environment(imports: Iterable[str]) -> dict[str, str]:
    """The versions of everything that a grade depends on."""
    providers = metadata.packages_distributions()
    modules = {name.partition(".")[0] for name in imports} - {"autograder"}
    names = (name for module in modules for name in providers.get(module, []))
    return library_versions(names) | {"autograder": __version__}


class _WorkerEngine:
    """The engine on a Dask worker. As a task's result, it ends when the client leaves."""

    def __init__(self, bundle: bytes, sandbox: Sandbox, secrets: tuple[str, ...]) -> None:
        assignment = msgspec.msgpack.decode(bundle, type=Assignment)
        engine = Engine(assignment.imports, jobs=sys.maxsize, sandbox=sandbox, secrets=secrets)
        self.pool = engine.pool(assignment, sys.maxsize)
        weakref.finalize(self, engine.close)
        weakref.finalize(self, self.pool.cancelled.set)

    def grade(self, work: bytes) -> bytes:
        submission = msgspec.msgpack.decode(work, type=Submission)
        return msgspec.msgpack.encode(self.pool.grade(submission))


@dataclass
class _Worker:
    address: str
    # The future of its `_WorkerEngine`.
    engine: Any
    threads: int
    running: set[Any] = field(default_factory=set)


class ClusterEngine:
    """Like `Engine`, but its `pool` grades on Dask workers, which may join, leave or be killed."""

    def __init__(
        self,
        address: str,
        imports: Iterable[str] = (),
        *,
        sandbox: Sandbox = "require",
        secrets: Iterable[str | Path] = (),
    ) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError(
                "--scheduler needs dask.distributed, which is the `cluster` extra. "
                'In a clone of this project, run: pip install ".[cluster]"'
            ) from error
        self.address, self.imports, self.sandbox = address, tuple(imports), sandbox
        self.secrets = tuple(str(Path(path).absolute()) for path in secrets)
        self.versions = environment(self.imports)
        self.refused: dict[str, str] = {}
        try:
            self.client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address}: {error}. Give the address that "
                "`dask scheduler` printed, such as tcp://HOST:8786."
            ) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.client.close()

    def pool(self, assignment: Assignment, count: int) -> "ClusterPool":
        if assignment.settings.limits.network and not self.address.startswith("tls://"):
            raise InputError(
                f"{assignment.name} lets student code use the network, where it could take over "
                f"the scheduler at {self.address}. Use a tls:// scheduler, or grade locally."
            )
        return ClusterPool(self, assignment)

    def objection_to(self, address: str) -> str:
        """Why that worker could grade differently from this machine; "" if it could not."""
        try:
            theirs = self.client.run(environment, self.imports, workers=[address])[address]
        except Exception as error:
            return f"it can't run this package ({error})"
        return ", ".join(
            f"it has {name} {theirs.get(name, 'missing')} instead of {version}"
            for name, version in self.versions.items()
            if theirs.get(name) != version
        )

    def refuse(self, address: str, reason: str) -> None:
        self.refused[address] = reason
        _log.warning("Not using the worker at %s: %s.", address, reason)


class ClusterPool(Pool):
    """Gives each submission to one worker by address, so that no refused worker ever gets one."""

    def __init__(self, cluster: ClusterEngine, assignment: Assignment) -> None:
        super().__init__(assignment)
        self._cluster, self._client = cluster, cluster.client
        self._bundle = msgspec.msgpack.encode(assignment)
        self._workers: dict[str, _Worker] = {}
        # Guards `_workers`, and wakes the threads that wait for a result or for a free worker.
        self._changed = threading.Condition()
        self._polled = 0.0
        self._demand: Any = None
        self._last_had_workers = time.monotonic()

    def _end_jobs(self) -> None:
        with self._changed:
            for worker in list(self._workers.values()):
                self._release(worker)

    @property
    def jobs(self) -> int:
        return max(sum(worker.threads for worker in list(self._workers.values())), 1)

    def grade(self, submission: Submission) -> Result:
        work, lost = msgspec.msgpack.encode(submission), 0
        while lost < _ATTEMPTS:
            worker, future = self._run(work)
            try:
                if self._is_in_use(worker):
                    # A worker can die between finishing and being asked for the result.
                    return msgspec.msgpack.decode(future.result(timeout=60), type=Result)
            except Exception as error:
                with self._changed:
                    if self._is_in_use(worker):
                        lost += 1
                        reason = str(error).rstrip(".") or type(error).__name__
                        self._cluster.refuse(worker.address, reason)
                        self._release(worker)
            lost += worker.address not in self._cluster.refused
        raise _stopped(
            f"{_ATTEMPTS} workers were lost while grading {submission.student}. "
            "Give workers more memory than `memory_mb` for each of their threads"
        )

    def _run(self, work: bytes) -> tuple[_Worker, Any]:
        """Give the work to a worker that has room, and wait until it is done or the worker gone."""
        with self._changed:
            self._poll()
            while not (free := [w for w in self._workers.values() if len(w.running) <= w.threads]):
                self._wait()
            worker = min(free, key=lambda each: len(each.running) / each.threads)
            future = self._submit(worker.address, _WorkerEngine.grade, worker.engine, work)
            worker.running.add(future)
            future.add_done_callback(self._wake)
            while not future.done() and self._is_in_use(worker):
                self._wait()
            worker.running.remove(future)
            self._changed.notify_all()
            return worker, future

    def _wait(self) -> None:
        self._changed.wait(_POLL_SECONDS)
        self._poll()

    def _wake(self, _future: object) -> None:
        with self._changed:
            self._changed.notify_all()

    def _poll(self) -> None:
        """Add the workers that have joined, and release those that have left."""
        if self.cancelled.is_set():
            raise Cancelled
        if time.monotonic() - self._polled < _POLL_SECONDS:
            return
        cluster = self._cluster
        try:
            threads: dict[str, int] = self._client.nthreads()
        except Exception as error:
            raise _stopped(f"The scheduler at {cluster.address} stopped answering") from error
        for address in self._workers.keys() - threads.keys():
            self._release(self._workers[address])
        for address in threads.keys() - self._workers.keys() - cluster.refused.keys():
            if objection := cluster.objection_to(address):
                cluster.refuse(address, objection)
                continue
            settings = self._bundle, cluster.sandbox, cluster.secrets
            engine = self._submit(address, _WorkerEngine, *settings)
            self._workers[address] = _Worker(address, engine, threads[address])
        # An adaptive cluster starts a worker only for a task, and ours each name their worker.
        if threads:
            self._demand = None
        elif self._demand is None:
            self._demand = self._client.submit(int, pure=False)
        if self._workers:
            self._last_had_workers = time.monotonic()
        elif threads:
            reasons = "; ".join(f"{address}: {cluster.refused[address]}" for address in threads)
            raise _stopped(f"No worker is fit to grade ({reasons}). Give them this environment")
        elif time.monotonic() - self._last_had_workers > _WAIT_FOR_WORKERS_SECONDS:
            raise _stopped(f"No worker joined {cluster.address} in {_WAIT_FOR_WORKERS_SECONDS} s")
        self._polled = time.monotonic()

    def _submit(self, address: str, function: Any, *arguments: Any) -> Any:
        return self._client.submit(function, *arguments, workers=[address], pure=False)

    def _is_in_use(self, worker: _Worker) -> bool:
        return self._workers.get(worker.address) is worker

    def _release(self, worker: _Worker) -> None:
        """Stop using a worker. Its unfinished submissions go to the others."""
        del self._workers[worker.address]
        self._changed.notify_all()
        with contextlib.suppress(Exception):  # The scheduler itself may be what is gone.
            self._client.cancel([*worker.running, worker.engine])


def _stopped(cause: str) -> EngineError:
    return EngineError(f"{cause}. Finished results are kept; the same command goes on from here.")
