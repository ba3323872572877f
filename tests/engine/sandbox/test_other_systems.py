"""Kernels with an older Landlock or none, and a coordinator that is killed."""

import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import psutil
import pytest

SUPPORT = str(Path(__file__).parents[2] / "support")
WITHOUT_EITHER = """
    from autograder.engine.sandbox import seccomp, syscalls
    syscalls.forbid_new_privileges()
    seccomp.install([seccomp.Refusal((444, 444), 38), seccomp.Refusal((272, 97))])
"""


def start(script, **variables):
    command = [sys.executable, "-c", textwrap.dedent(script)]
    environment = os.environ | {"PYTHONPATH": SUPPORT} | variables
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def test_without_landlock_or_namespaces_only_an_explicit_choice_goes_on():
    script = f"""{WITHOUT_EITHER}
    from engine_kit import *
    from autograder.engine import Engine
    from autograder.errors import SandboxError
    try:
        Engine(IMPORTS)
    except SandboxError as error:
        print('--no-sandbox' in str(error))
    stray = "import subprocess as s\\nprint(s.Popen(['sleep', '60'], start_new_session=True).pid)"
    with Engine(IMPORTS, sandbox='prefer') as engine:
        result = grade(engine, [submission(before={{'mean': stray}})])['student']
        print(lost(result), __import__('psutil').pid_exists(int(printed(result))))
    """
    assert start(script).communicate()[0].splitlines() == ["True", "set() False"]


@pytest.mark.parametrize("version", [1, 3, 6])
def test_seccomp_makes_up_for_an_older_landlock(tmp_path, version):
    file = tmp_path / "readable"
    file.write_text("kept")
    script = f"""
    import os, socket
    from autograder.engine.sandbox import landlock, seccomp, syscalls
    listener = socket.socket(socket.AF_UNIX)
    listener.bind({str(tmp_path / "s")!r})
    listener.listen()
    abi = min({version}, landlock.abi())
    syscalls.forbid_new_privileges()
    landlock.restrict([({str(file)!r}, landlock.READ)], abi)
    seccomp.install(seccomp.machine_refusals(False, abi) + seccomp.group_refusals(abi))
    for attempt in (
        lambda: os.truncate({str(file)!r}, 0),
        lambda: os.open({str(file)!r}, os.O_RDONLY | os.O_TRUNC),
        lambda: os.kill(os.getppid(), 0),
        lambda: socket.socket(socket.AF_UNIX).connect(listener.getsockname()),
        lambda: socket.socketpair(type=socket.SOCK_DGRAM),
    ):
        try:
            attempt()
        except OSError:
            print('refused')
    """
    assert start(script).communicate()[0].split() == ["refused"] * 5
    assert file.read_text() == "kept"


# Each stands in for a kernel, by changing Landlock's first call in every Python that starts.
KERNELS = {
    "RHEL 9": "if arguments[2] is None: return 6\n"
    "        if arguments[2][16]: raise OSError(22, '')",
    "Ubuntu 22.04": "if arguments[2] is None: return 1",
}
KERNEL = """
from autograder.engine.sandbox import landlock
real = landlock.call
def call(*arguments):
    if arguments[1] == 444:
        {}
    return real(*arguments)
landlock.call = call
"""


@pytest.mark.parametrize("lacking", [(), ("namespaces",)], ids=str)
@pytest.mark.parametrize("kernel", KERNELS)
def test_other_landlocks_confine_and_let_a_file_move(tmp_path, kernel, lacking):
    (tmp_path / "sitecustomize.py").write_text(KERNEL.format(KERNELS[kernel]))
    script = f"""
    from engine_kit import *
    from kernel_kit import engine_without
    move = "import os, pathlib\\nos.makedirs('a/b')\\nopen('f', 'w').write('10')\\n"
    move += "pathlib.Path('f').rename('a/b/f')\\nos.replace('a/b', 'b')\\n"
    move += "total = int(open('b/f').read()) * (not os.path.exists('f'))"
    work = submission(before={{'mean': "open({__file__!r})"}}, total=move)
    with engine_without({lacking}, IMPORTS) as engine:
        result = grade(engine, [work])['student']
    print(lost(result), sum(run.error is not None for run in result.cells))
    """
    path = os.pathsep.join([str(tmp_path), SUPPORT])
    assert start(script, PYTHONPATH=path).communicate()[0] == "set() 1\n"


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return found


@pytest.mark.parametrize("fork", [True, False])
def test_nothing_outlives_a_killed_coordinator(tmp_path, fork):
    script = f"""
    from engine_kit import *
    from autograder.engine import Engine
    spin = "import subprocess\\nsubprocess.Popen(['sleep', '90'])\\nopen('up', 'w')\\nwhile 1: pass"
    with Engine(IMPORTS, fork={fork}) as engine:
        grade(engine, [submission(before={{'mean': spin}})], assignment(Limits(cell_seconds=60)))
    """
    with start(script, TMPDIR=str(tmp_path)) as coordinator:
        assert eventually(lambda: list(tmp_path.glob("*/*/scratch/*work/up")))
        workers = psutil.Process(coordinator.pid).children(recursive=True)
        coordinator.kill()
    assert eventually(lambda: not list(tmp_path.iterdir()))
    assert len(workers) >= 4
    assert not any(worker.is_running() for worker in workers[1:])
