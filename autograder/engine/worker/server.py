"""The request loop. Every worker runs it; a fork carries on in it with a socket of its own."""

import gc
import os
import socket
import subprocess
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from autograder.engine.protocol import messages as m
from autograder.engine.protocol.channel import Channel, Disconnected
from autograder.engine.sandbox.syscalls import adopt_orphans
from autograder.engine.system import children
from autograder.engine.system.interpreter import start_again, start_python
from autograder.engine.system.scratch import WORK
from autograder.engine.worker.confinement import Confiner, can_use_namespaces
from autograder.engine.worker.libraries import preload, warm_up

if TYPE_CHECKING:
    from autograder.engine.worker.judge import Judge
    from autograder.engine.worker.runner import Runner


class Worker:
    """Serves the coordinator's requests, as the warm server, a fork server, a runner or a judge."""

    def __init__(self, launch: m.Launch, channel: Channel) -> None:
        self.launch = launch
        self.channel = channel
        self.pid = os.getpid()
        self.in_namespaces = can_use_namespaces(launch)
        # Held so that `subprocess` does not reap them before we do.
        self.spawned: dict[int, subprocess.Popen[bytes]] = {}

    @cached_property
    def confiner(self) -> Confiner:
        return Confiner(self.launch, in_namespaces=self.in_namespaces)

    @cached_property
    def runner(self) -> "Runner":
        from autograder.engine.worker.runner import Runner

        return Runner(pictures=self.launch.pictures)

    @cached_property
    def judge(self) -> "Judge":
        from autograder.engine.worker.judge import Judge

        return Judge(lambda call: self.channel.ask(m.Apply(call), m.Applied))

    def serve(self) -> None:
        try:
            if self.launch.preload:
                self._load()
            while True:
                reply = self._handle(self.channel.receive())
                if os.getpid() != self.pid:  # Student code forked, and its child came back here.
                    return
                if reply is not None:
                    self.channel.send(reply)
        except Disconnected:
            pass
        except Exception as error:
            self.channel.send(m.Failure(f"{type(error).__name__}: {error}"))

    def _load(self) -> None:
        gc.disable()
        # The shell comes first: matplotlib and pandas look for it as they load.
        runner = self.runner
        if name := preload(self.launch.imports, to_fork=self.launch.fork):
            others = (each for each in self.launch.imports if not f"{each}.".startswith(f"{name}."))
            start_again(msgspec.structs.replace(self.launch, imports=tuple(others)))
        runner.remember_libraries()
        _ = self.judge, self.confiner
        gc.freeze()  # A collection in a fork would copy every page that it walks.
        gc.enable()

    def _handle(self, request: m.Message) -> m.Message | None:
        match request:
            case m.WarmUp():
                warm_up(self.runner)
                gc.freeze()
                return m.Done()
            case m.Start():
                return self._fork(request) if self.launch.fork else self._spawn(request)
            case m.End(pid, strays):
                status = children.end(pid, strays=strays)
                self.spawned.pop(pid, None)
                return m.Done(status)
            case m.Confine():
                self._confine(request)
                return m.Done()
            case m.OpenSession():
                self.judge.open(request)
                return None
            case m.RunSealed():
                return self.judge.run(request)
            case _:
                return self.runner.handle(request)

    def _confine(self, request: m.Confine) -> None:
        is_first = not self.confiner.confined
        if request.role != "judge":
            self.runner.open_progress(request.progress)
        folder = self.confiner.confine(request)
        self.pid = os.getpid()
        if request.role == "judge":
            self.judge.enter(folder / WORK)
        else:
            self.runner.enter(folder, request.limits)
        if is_first:
            self.confiner.import_from(folder / WORK)
        if is_first and request.role != "judge" and not self.in_namespaces:
            self.runner.stand_in_for_namespaces(self.confiner.abi)

    def _fork(self, request: m.Start) -> m.Message | None:
        _, (descriptor,), _, _ = socket.recv_fds(self.channel.connection, 1, 1)
        os.set_inheritable(descriptor, False)
        pid = children.fork()
        if pid == 0:
            self.channel.close()
            self.channel = Channel(socket.socket(fileno=descriptor))
            self.pid = os.getpid()
            if request.role != "snapshot":
                os.setpgid(0, 0)
            if request.role == "fork_server":
                adopt_orphans()
            return m.Done(self.pid)
        os.close(descriptor)
        if request.role == "snapshot":
            self.runner.snapshots.add(pid)
        return None

    def _spawn(self, request: m.Start) -> m.Message:
        launch = msgspec.structs.replace(
            self.launch,
            cleans="",
            port=request.port,
            token=request.token,
            preload=request.role != "fork_server",
        )
        process = start_python(launch, dict(os.environ), Path.cwd())
        self.spawned[process.pid] = process
        return m.Done(process.pid)
