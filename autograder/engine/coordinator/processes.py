"""Starts the coordinator's workers, talks to them and ends them."""

import contextlib
import os
import secrets
import socket
import subprocess
import tempfile
import threading
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from autograder.engine.protocol import messages as m
from autograder.engine.protocol.channel import Channel, Disconnected, OnWait
from autograder.engine.system.interpreter import clean_environment, start_python
from autograder.engine.system.scratch import remove_tree

_CONNECT_SECONDS = 120


def _give_up() -> None:
    raise Disconnected


@dataclass
class Process:
    """The coordinator's handle on a worker, which it can ask to start and end children."""

    pid: int
    channel: Channel
    forks: bool
    # Its id as its parent knows it, which differs inside a namespace.
    id_for_parent: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)

    def start(self, role: m.Role, on_wait: OnWait) -> "Process":
        with self.lock:
            return self._fork(role, on_wait) if self.forks else self._spawn(role, on_wait)

    def end(self, child: "Process", *, strays: bool) -> int:
        """Kill a child and return its exit status."""
        try:
            with self.lock:
                return self.channel.ask(m.End(child.id_for_parent, strays), m.Done).value
        finally:
            child.channel.close()

    def confine(self, request: m.Confine, on_wait: OnWait) -> None:
        self.channel.send(request, on_wait)
        if self.forks:  # In namespaces, a child of the process answers, and takes its place.
            self.pid = self.channel.next_sender(on_wait)
        self.channel.expect(m.Done, on_wait)

    def _fork(self, role: m.Role, on_wait: OnWait) -> "Process":
        ours, theirs = socket.socketpair()
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        channel = Channel(ours, ticking=True)
        try:
            with theirs:
                self.channel.send(m.Start(role), on_wait)
                socket.send_fds(self.channel.connection, [b"."], [theirs.fileno()])
            pid = channel.next_sender(on_wait)
            return Process(pid, channel, True, channel.expect(m.Done, on_wait).value)
        except BaseException as error:
            channel.close()
            if isinstance(error, OSError | Disconnected):
                raise Disconnected(self._failure_report()) from error
            raise

    def _failure_report(self) -> m.Message | None:
        """The last message of a worker that ended, such as why it failed to load its libraries."""
        with contextlib.suppress(Disconnected):
            return self.channel.receive(_give_up)
        return None

    def _spawn(self, role: m.Role, on_wait: OnWait) -> "Process":
        with _LoopbackListener() as listener:
            pid = self.channel.ask(
                m.Start(role, listener.port, listener.token), m.Done, on_wait
            ).value
            return Process(pid, listener.accept(), False, pid)


class _LoopbackListener(contextlib.AbstractContextManager["_LoopbackListener"]):
    """Accepts a new process over loopback, with a password, where a socket can't be inherited."""

    def __init__(self) -> None:
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.settimeout(_CONNECT_SECONDS)
        self.port: int = self.listener.getsockname()[1]
        self.token = secrets.token_bytes(16)

    def accept(self) -> Channel:
        try:
            while True:
                connection, _ = self.listener.accept()
                connection.settimeout(_CONNECT_SECONDS)
                if secrets.compare_digest(connection.recv(len(self.token)), self.token):
                    return Channel(connection, ticking=True)
                connection.close()
        except OSError as error:
            raise Disconnected from error

    def __exit__(self, *_: object) -> None:
        self.listener.close()


class WarmServer:
    """The first worker: it loads the libraries, and every other one descends from it."""

    def __init__(self, launch: m.Launch) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="autograder-")).resolve()
        self.confinement = launch.confinement
        if launch.confinement == "nobody":
            os.chmod(self.root, 0o711)
        home = self.root / "home"
        home.mkdir()
        launch = msgspec.structs.replace(launch, cleans=str(self.root), preload=launch.fork)
        environment = clean_environment(home)
        if launch.fork:
            ours, theirs = socket.socketpair()
            with theirs:
                launch = msgspec.structs.replace(launch, descriptor=theirs.fileno())
                self._popen = start_python(launch, environment, home)
            channel = Channel(ours, ticking=True)
        else:
            with _LoopbackListener() as listener:
                launch = msgspec.structs.replace(launch, port=listener.port, token=listener.token)
                self._popen = start_python(launch, environment, home)
                channel = listener.accept()
        self.process = Process(self._popen.pid, channel, launch.fork)
        self.used = False

    def close(self) -> None:
        # At the end of its input, the server kills its descendants and deletes the folder.
        with contextlib.suppress(OSError):
            self.process.channel.connection.shutdown(socket.SHUT_RDWR)
        self.process.channel.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._popen.wait(30 if self.used else 0)
        self._popen.kill()
        self._popen.wait()
        remove_tree(self.root)
