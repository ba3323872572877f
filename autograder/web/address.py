"""Remembers `review`'s port and token, so that open tabs can still save after a restart."""

import os
import secrets
import socket
import time
from contextlib import suppress
from pathlib import Path

from autograder.errors import InputError
from autograder.gradebook import digest, login

LOOPBACK = "127.0.0.1"
KEPT_SECONDS = 12 * 3600


def listen(folder: Path, port: int) -> tuple[socket.socket, str]:
    """Return a listening socket and its token: the last ones, if recent and the port is free."""
    with suppress(OSError, ValueError, OverflowError):
        path = _path(folder)
        last_port, token = path.read_text().split()
        if port in (0, int(last_port)) and time.time() - path.stat().st_mtime < KEPT_SECONDS:
            return socket.create_server((LOOPBACK, int(last_port))), token
    try:
        return socket.create_server((LOOPBACK, port)), secrets.token_urlsafe(24)
    except OSError as error:
        raise InputError(
            f"Can't listen on port {port}: {error.strerror}. Leave out --port to get a free one."
        ) from error


def remember(folder: Path, port: int, token: str) -> None:
    """Write the address where only this user can read it. Without it, a restart gets a new one."""
    with suppress(OSError):
        _path(folder).unlink(missing_ok=True)
        with open(_path(folder), "x", opener=lambda p, flags: os.open(p, flags, 0o600)) as file:
            file.write(f"{port} {token}\n")


def _path(folder: Path) -> Path:
    # By the folder's own path too, so that a copy of the folder has a token of its own.
    return folder / f".review-{digest((login(), str(folder.resolve())))[:8]}"
