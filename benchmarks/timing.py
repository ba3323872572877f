"""Running a command as a user would, against the clock."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

BIN = Path(sys.executable).parent
# Both tools get compiled bytecode, and Otter's kernels get this environment's Python.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}


@dataclass(frozen=True)
class Timed:
    seconds: float
    output: str
    # Of the command's own process, which for `grade` is the coordinator.
    peak_mb: float


def run(*command: object, cwd: Path | None = None) -> Timed:
    program = Path(str(command[0]))
    environment = ENVIRONMENT | {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}
    sizes, ended = [0], threading.Event()

    def watch(pid: int) -> None:
        with contextlib.suppress(psutil.Error):
            while not ended.wait(0.5):
                sizes.append(psutil.Process(pid).memory_info().rss)

    with tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        with subprocess.Popen(
            list(map(str, command)),
            cwd=cwd,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        ) as process:
            threading.Thread(target=watch, args=[process.pid]).start()
            output, _ = process.communicate()
        seconds = time.perf_counter() - began
        ended.set()
        if process.returncode:
            errors.seek(0)
            raise SystemExit(f"{command[:3]} failed:\n{output[-2000:]}{errors.read()[-4000:]}")
    return Timed(seconds, output, max(sizes) / 2**20)


def median_of_three(*command: object, cwd: Path | None = None) -> float:
    return statistics.median(run(*command, cwd=cwd).seconds for _ in range(3))
