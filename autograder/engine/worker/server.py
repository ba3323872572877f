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
from autograder.engine.system.interpreter import start_python
from autograder.engine.worker.confinement import Confiner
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
        # Held so that `subprocess` does not reap them before we do.
        self.spawned: dict[int, subprocess.Popen[bytes]] = {}

    @cached_property
    def confiner(self) -> Confiner:
        return Confiner(self.launch)

    @cached_property
    def runner(self) -> "Runner":
        from autograder.engine.worker.runner import Runner

        return Runner(pictures=self.launch.pictures)

    @cached_property
    def judge(self) -> "Judge":
        from autograder.engine.worker.judge import Judge

        return Judge(lambda call: self.channel.ask(m.Apply(call), m.Applied).outcome)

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
        preload(self.launch.imports)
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
            case m.Confine(role, folder, limits):
                if role == "judge":
                    self.judge.enter(Path(folder))
                else:
                    scratch = Path(folder) / "scratch" if role == "fork_server" else Path(folder)
                    self.runner.enter(scratch, limits)
                self.confiner.confine(request)
                return m.Done()
            case m.RunSealed():
                return self.judge.run(request)
            case _:
                return self.runner.handle(request)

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
            # The runner waits for its snapshot, so no cell runs during the tests.
            return m.Done(children.reap(pid))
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
