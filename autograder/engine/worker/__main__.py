"""A new worker process: connect to the coordinator, load the libraries and serve."""

import os
import socket
import sys
from pathlib import Path

import msgspec

from autograder.engine.protocol.channel import Channel
from autograder.engine.protocol.messages import Launch
from autograder.engine.sandbox.syscalls import adopt_orphans
from autograder.engine.system.children import kill_descendants
from autograder.engine.system.scratch import remove_tree
from autograder.engine.worker.server import Worker


def main() -> None:
    launch = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=Launch)
    if launch.port:
        connection = socket.create_connection(("127.0.0.1", launch.port))
        connection.sendall(launch.token)
    else:
        connection = socket.socket(fileno=launch.descriptor)
        connection.set_inheritable(False)
    first = os.getpid()
    adopt_orphans()
    try:
        Worker(launch, Channel(connection)).serve()
    finally:
        # This also runs when the coordinator was killed, which is why it is not done there alone.
        if launch.cleans and os.getpid() == first:
            kill_descendants()
            os.chdir(Path(launch.cleans).parent)  # Windows can't delete a working folder.
            remove_tree(Path(launch.cleans))
        os._exit(0)


main()
