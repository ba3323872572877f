"""Messages over a socket whose other end may stall, die or send nonsense."""

import socket
import struct
from collections.abc import Callable
from typing import TypeVar

import msgspec

from autograder.engine.protocol.messages import AnyMessage, Failure, Message
from autograder.errors import EngineError

Reply = TypeVar("Reply", bound=Message)
# Called whenever the peer keeps us waiting. It raises to give up.
OnWait = Callable[[], None]

TICK_SECONDS = 0.02
_LENGTH = struct.Struct("!I")
_LARGEST = 2**31
_CHUNK = 2**20
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(AnyMessage).decode


class Disconnected(Exception):
    """The peer is gone, or no longer speaks the protocol."""


def _keep_waiting() -> None:
    pass


class Channel:
    """One end of a connection. With `ticking`, a wait calls `on_wait` every `TICK_SECONDS`."""

    def __init__(self, connection: socket.socket, *, ticking: bool = False) -> None:
        self.connection = connection
        connection.settimeout(TICK_SECONDS if ticking else None)
        if connection.family == socket.AF_INET:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def close(self) -> None:
        self.connection.close()

    def send(self, message: Message, on_wait: OnWait = _keep_waiting) -> None:
        body = _encode(message)
        rest = memoryview(_LENGTH.pack(len(body)) + body)
        while rest:
            try:
                rest = rest[self.connection.send(rest) :]
            except TimeoutError:
                pass
            except OSError as error:
                raise Disconnected from error
            if rest:
                on_wait()

    def receive(self, on_wait: OnWait = _keep_waiting) -> Message:
        (length,) = _LENGTH.unpack(self._read(_LENGTH.size, on_wait))
        if length > _LARGEST:
            raise Disconnected
        try:
            message: Message = _decode(self._read(length, on_wait))
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise Disconnected from error
        return message

    def next_sender(self, on_wait: OnWait) -> int:
        """The id of the process that sends the next message, as the kernel vouches. Linux only."""
        while True:
            try:
                _, details, _, _ = self.connection.recvmsg(1, 64, socket.MSG_PEEK)
            except TimeoutError:
                on_wait()
            except OSError as error:
                raise Disconnected from error
            else:
                return struct.unpack_from("i", details[0][2])[0] if details else 0

    def expect(self, kind: type[Reply], on_wait: OnWait = _keep_waiting) -> Reply:
        reply = self.receive(on_wait)
        if not isinstance(reply, kind):
            raise Disconnected(reply)
        return reply

    def ask(self, request: Message, kind: type[Reply], on_wait: OnWait = _keep_waiting) -> Reply:
        self.send(request, on_wait)
        return self.expect(kind, on_wait)

    def _read(self, size: int, on_wait: OnWait) -> bytearray:
        data = bytearray()
        while len(data) < size:
            try:
                chunk = self.connection.recv(min(size - len(data), _CHUNK))
            except TimeoutError:
                pass
            except OSError as error:
                raise Disconnected from error
            else:
                if not chunk:
                    raise Disconnected
                data += chunk
            if len(data) < size:
                on_wait()
        return data


def machine_fault(error: Disconnected) -> EngineError:
    """The error to raise when a process that runs no student code stops answering."""
    said = error.args[0] if error.args else None
    cause = said.message if isinstance(said, Failure) else "it was killed, or memory ran out"
    return EngineError(
        f"A grading process stopped: {cause}. Finished results are kept; run the command again."
    )
