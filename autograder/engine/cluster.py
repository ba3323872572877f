"""Grading on dask.distributed. Each worker runs an ordinary engine of its own."""

import contextlib
import logging
import queue
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import msgspec

from autograder.assignment import Assignment
from autograder.engine.sandbox import Sandbox
from autograder.engine.station import Station, library_versions
from autograder.errors import EngineError, InputError
from autograder.result import Result
from autograder.submission import Submission

_CONNECT_SECONDS = 10
_LOOK_SECONDS = 1
# Batch queues can take a while to start a worker.
_WAIT_FOR_WORKERS_SECONDS = 600
_ATTEMPTS = 5
_log = logging.getLogger("autograder")


@dataclass
class _Worker:
    station: Any
    room: int
    running: dict[Any, Submission] = field(default_factory=dict)


class ClusterEngine:
    """Has the `grade` of `Engine`. Workers may join, leave or be killed while it runs."""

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
        self.versions = library_versions(self.imports)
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

    def grade(
        self, assignment: Assignment, submissions: Iterable[Submission], count: int | None = None
    ) -> Iterator[Result]:
        if assignment.settings.limits.network and not self.address.startswith("tls://"):
            raise InputError(
                f"{assignment.name} lets student code use the network, where it could take over "
                f"the scheduler at {self.address}. Use a tls:// scheduler, or grade locally."
            )
        dispatch = _Dispatch(self, msgspec.msgpack.encode(assignment), iter(submissions))
        try:
            yield from dispatch.results()
        finally:
            for address in list(dispatch.workers):
                dispatch.release(address)

    def objection_to(self, address: str) -> str:
        try:
            theirs = self.client.run(library_versions, self.imports, workers=[address])[address]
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


class _Dispatch:
    """Gives each submission to one worker by name, so that no refused worker ever gets one."""

    def __init__(self, engine: ClusterEngine, bundle: bytes, source: Iterator[Submission]) -> None:
        self.engine, self.client = engine, engine.client
        self.bundle = bundle
        self.source = source
        self.waiting: deque[Submission] = deque()
        self.workers: dict[str, _Worker] = {}
        self.finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.attempts: Counter[str] = Counter()
        self.looked = 0.0
        self.last_had_workers = time.monotonic()

    def results(self) -> Iterator[Result]:
        while self._has_more() or any(worker.running for worker in self.workers.values()):
            if time.monotonic() - self.looked > _LOOK_SECONDS:
                self._look_at_workers()
            self._hand_out()
            with contextlib.suppress(queue.Empty):
                if result := self._collect(self.finished.get(timeout=_LOOK_SECONDS)):
                    yield result

    def release(self, address: str) -> None:
        """Its unfinished submissions go to other workers."""
        worker = self.workers.pop(address)
        self.waiting.extend(worker.running.values())
        with contextlib.suppress(Exception):  # The scheduler itself may be what is gone.
            self.client.cancel([*worker.running, worker.station])

    def _has_more(self) -> bool:
        if not self.waiting and (submission := next(self.source, None)):
            self.waiting.append(submission)
        return bool(self.waiting)

    def _look_at_workers(self) -> None:
        engine = self.engine
        try:
            threads: dict[str, int] = self.client.nthreads()
        except Exception as error:
            raise _stopped(f"The scheduler at {engine.address} stopped answering") from error
        for address in self.workers.keys() - threads.keys():
            self._count_attempts(self.workers[address].running.values())
            self.release(address)
        for address in threads.keys() - self.workers.keys() - engine.refused.keys():
            if objection := engine.objection_to(address):
                engine.refuse(address, objection)
                continue
            settings = self.bundle, engine.sandbox, engine.secrets
            self.workers[address] = _Worker(
                self._submit(address, Station, *settings), threads[address] + 1
            )
        self.looked = time.monotonic()
        if self.workers:
            self.last_had_workers = self.looked
        elif threads:
            reasons = "; ".join(f"{address}: {engine.refused[address]}" for address in threads)
            raise _stopped(f"No worker is fit to grade ({reasons}). Give them this environment")
        elif self.looked - self.last_had_workers > _WAIT_FOR_WORKERS_SECONDS:
            raise _stopped(f"No worker joined {engine.address} in {_WAIT_FOR_WORKERS_SECONDS} s")

    def _hand_out(self) -> None:
        for address, worker in self.workers.items():
            while len(worker.running) < worker.room and self._has_more():
                submission = self.waiting.popleft()
                work = msgspec.msgpack.encode(submission)
                future = self._submit(address, Station.grade, worker.station, work)
                worker.running[future] = submission
                future.add_done_callback(self.finished.put)

    def _submit(self, address: str, function: Any, *arguments: Any) -> Any:
        return self.client.submit(function, *arguments, workers=[address], pure=False)

    def _collect(self, future: Any) -> Result | None:
        address = next((a for a, worker in self.workers.items() if future in worker.running), None)
        if address is None:
            return None
        try:
            # A worker can die between finishing and being asked, and take the result with it.
            encoded = future.result(timeout=60)
        except Exception as error:
            self._count_attempts([self.workers[address].running[future]])
            self.engine.refuse(address, str(error).rstrip(".") or type(error).__name__)
            self.release(address)
            return None
        del self.workers[address].running[future]
        return msgspec.msgpack.decode(encoded, type=Result)

    def _count_attempts(self, submissions: Iterable[Submission]) -> None:
        for submission in submissions:
            self.attempts[submission.student] += 1
            if self.attempts[submission.student] == _ATTEMPTS:
                raise _stopped(
                    f"{_ATTEMPTS} workers were lost while grading {submission.student}. "
                    "Give workers more memory than `memory_mb` for each of their threads"
                )


def _stopped(cause: str) -> EngineError:
    return EngineError(f"{cause}. Finished results are kept; the same command goes on from here.")
