"""Starting a clean Python process for a worker."""

import os
import site
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

import msgspec
import platformdirs

from autograder.engine.protocol.messages import Launch

# All that a worker inherits: what Python and its compiled libraries need in order to load.
_INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "SYSTEMROOT", "COMSPEC")
_COMMAND = [sys.executable, "-P", "-m", "autograder.engine.worker"]
_THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "BLIS")


def clean_environment(home: Path) -> dict[str, str]:
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    environment |= {f"{pool}_NUM_THREADS": "1" for pool in _THREAD_POOLS}
    environment |= home_variables(home)
    environment |= {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "LANG": "C.UTF-8",
        # The list of accounts can't be read, and libraries name their caches after the user.
        "USER": "student",
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": os.pathsep.join(_import_path()),
        "VECLIB_MAXIMUM_THREADS": "1",
        "CUDA_VISIBLE_DEVICES": "",
        "POLARS_MAX_THREADS": "1",
        # A notebook may ask Numba for up to this many, and a sum depends on how it is divided.
        "NUMBA_NUM_THREADS": "8",
        "OMP_WAIT_POLICY": "PASSIVE",
        # `n_jobs` runs in turn, to the same result: the class already has every core busy.
        "JOBLIB_MULTIPROCESSING": "0",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        # Listing the fonts takes seconds, so the list outlives a run.
        "MPLCONFIGDIR": str(platformdirs.user_cache_path("ml-autograder") / "matplotlib"),
        "PIP_NO_INDEX": "1",
        "PIP_DRY_RUN": "1",
    }
    if site.ENABLE_USER_SITE:
        environment["PYTHONUSERBASE"] = site.getuserbase()
    return environment


def home_variables(home: Path) -> dict[str, str]:
    return dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), str(home))


def _import_path() -> list[str]:
    entries = [each for each in os.environ.get("PYTHONPATH", "").split(os.pathsep) if each]
    ours = str(Path(__file__).parents[3])
    if ours not in site.getsitepackages():
        entries.append(ours)
    return [os.path.abspath(entry) for entry in entries]


def start_python(
    launch: Launch, environment: dict[str, str], folder: Path
) -> subprocess.Popen[bytes]:
    process = subprocess.Popen(
        _COMMAND,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environment,
        cwd=folder,
        pass_fds=[launch.descriptor] if launch.fork else [],
        # Ctrl-C reaches the coordinator alone, and no worker has the terminal.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    assert process.stdin
    with process.stdin:
        process.stdin.write(msgspec.msgpack.encode(launch))
    return process


def start_again(launch: Launch) -> NoReturn:
    """Replace this worker with a new Python, on the same socket."""
    reading, writing = os.pipe()
    os.write(writing, msgspec.msgpack.encode(launch))
    os.close(writing)
    os.dup2(reading, 0)
    os.set_inheritable(launch.descriptor, True)
    os.execv(sys.executable, _COMMAND)
