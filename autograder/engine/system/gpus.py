"""The machine's NVIDIA GPUs, each of which serves one submission at a time."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import platformdirs

DEVICES = Path("/dev")
_RETRY_SECONDS = 0.05


def usable_gpus() -> list[str]:
    """Their names for `CUDA_VISIBLE_DEVICES`. A batch system may have set that to our share."""
    count = len(list(DEVICES.glob("nvidia[0-9]*")))
    named = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(count))))
    return [name for name in named.replace(" ", "").split(",") if name not in ("", "-1") and count]


def device_files() -> tuple[str, ...]:
    return tuple(sorted(map(str, DEVICES.glob("nvidia*"))))


@contextlib.contextmanager
def reserved_gpu(gpus: list[str], on_wait: Callable[[], None]) -> Iterator[str]:
    """Wait for one of these to be free, and keep it until the block ends; "" if there are none.

    The locks are files, so other runs and Dask workers on this machine take their turns too.
    """
    if not gpus or sys.platform != "linux":
        yield ""
        return
    import fcntl

    folder = platformdirs.user_cache_path("ml-autograder", ensure_exists=True)
    while True:
        for gpu in gpus:
            with (folder / f"gpu-{os.uname().nodename}-{gpu.replace('/', '-')}").open("w") as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                yield gpu
                return
        on_wait()
        time.sleep(_RETRY_SECONDS)
