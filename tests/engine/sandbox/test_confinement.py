"""Student code reaches its scratch folder and the Python installation, and nothing else."""

import os
import socket
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from engine_kit import IMPORTS, SECRET, assignment, cells, grade, lost, printed, submission
from kernel_kit import engine_without
from ordinary_user import run_as_ordinary_user

from autograder.model.cell import Cell
from autograder.model.settings import Limits
from autograder.model.submission import Submission

REFUSED = ("PermissionError", "FileNotFoundError", "OSError")


@pytest.fixture(scope="module", params=[(), ("Landlock",), ("namespaces",)], ids=str)
def lacking(request):
    return request.param


@pytest.fixture(scope="module")
def engine(lacking):
    with engine_without(lacking, IMPORTS, jobs=2) as warm:
        yield warm


def attempt(engine, code, task=None):
    """What the cell printed, or the name of what it raised."""
    work = submission(before={"halve": f"import os, socket\n{code}"})
    result = grade(engine, [work], task)["student"]
    assert lost(result) == set()
    return next((run.error.kind for run in result.cells if run.error), printed(result))


@pytest.mark.parametrize(
    "code",
    [
        "open(FILE).read()",
        "os.listdir(os.path.dirname(FILE))",
        "open(FILE, 'a')",
        "open(FILE + '.new', 'w')",
        "os.remove(FILE)",
        "os.truncate(FILE, 0)",
        "os.rename(FILE, 'mine')",
        "os.symlink(FILE, 'link'); open('link').read()",
        "open(os.path.join(os.path.dirname(np.__file__), 'planted.py'), 'w')",
        "open('/planted', 'w')",
        "open('/dev/planted', 'w')",
        "open(f'/proc/{os.getppid()}/mem', 'r+b')",
        "open(f'/proc/{os.getppid()}/environ').read()",
        f"open({__file__!r}).read()",
        "import autograder; open(autograder.__path__[0] + '/scaffold/template/source.ipynb')",
    ],
)
def test_other_files_are_out_of_reach(engine, tmp_path, code):
    file = tmp_path / "classmate.txt"
    file.write_text("theirs")
    assert attempt(engine, code.replace("FILE", repr(str(file)))) in REFUSED
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(file.name, "theirs")]


def test_other_files_keep_their_mode_and_times(engine, tmp_path):
    file = tmp_path / "results.json"
    file.write_text("{}")
    before = file.stat()
    attempt(engine, f"os.chmod({str(file)!r}, 0); os.utime({str(file)!r}, (0, 0))")
    assert (file.stat().st_mode, file.stat().st_mtime) == (before.st_mode, before.st_mtime)


def test_its_own_folder_works_as_usual(engine):
    code = (
        "import shutil, tempfile\nprint(open(shutil.copy2('data.csv', tempfile.mkdtemp())).read())"
    )
    assert attempt(engine, code).split() == ["x", "1", "2", "3", "4"]


@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
def test_there_is_no_network_unless_the_assignment_allows_it(engine, kind):
    with socket.socket(socket.AF_INET, getattr(socket, kind)) as listener:
        listener.bind(("127.0.0.1", 0))
        if kind == "SOCK_STREAM":
            listener.listen()
        code = f"socket.socket(type=socket.{kind}).connect({listener.getsockname()}); print('in')"
        assert attempt(engine, code) == "PermissionError"
        assert attempt(engine, code, assignment(Limits(network=True))) == "in\n"


def test_a_named_socket_is_out_of_reach(engine, tmp_path):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(tmp_path / "s"))
        listener.listen()
        code = f"socket.socket(socket.AF_UNIX).connect({str(tmp_path / 's')!r})"
        assert attempt(engine, code) in REFUSED


@pytest.mark.parametrize(
    "code",
    ["os.kill(PID, 9)", "import resource; resource.prlimit(PID, resource.RLIMIT_CPU, (0, 0))"],
)
def test_other_processes_are_out_of_reach(engine, code):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        outcome = attempt(engine, code.replace("PID", str(bystander.pid)))
        bystander.communicate(b"\n")
    assert outcome in ("PermissionError", "ProcessLookupError")
    assert bystander.returncode == 0


def test_no_variable_or_secret_file_of_the_grader_gets_through(monkeypatch, lacking):
    monkeypatch.setenv("COURSE_TOKEN", "hunter2")
    inside_the_installation = Path(pytest.__file__)
    with engine_without(lacking, IMPORTS, secrets=[inside_the_installation]) as engine:
        seen = attempt(engine, "print(os.environ, open('/proc/self/environ').read())")
        assert "PATH" in seen
        assert "hunter2" not in seen
        read = attempt(engine, f"print(open({str(inside_the_installation)!r}).read())")
        assert read in ("PermissionError", "\n")
        assert attempt(engine, "import colorsys, packaging; print('imported')") == "imported\n"


def test_a_runners_memory_holds_no_hidden_test(engine):
    # The needle is built in two halves, or the search would find this cell.
    search = f"""
        import re
        pattern = re.compile({SECRET[:9].encode()!r} + b'(?=' + {SECRET[9:].encode()!r} + b')')
        found = 0
        with open('/proc/self/mem', 'rb', 0) as memory:
            for start, end in re.findall(r'(\\w+)-(\\w+) rw', open('/proc/self/maps').read()):
                memory.seek(int(start, 16))
                found += len(pattern.findall(memory.read(int(end, 16) - int(start, 16))))
        print(found)
    """
    work = Submission("student", (*cells(), Cell("code", textwrap.dedent(search))))
    result = grade(engine, [work], assignment(Limits()))["student"]
    assert (lost(result), printed(result)) == (set(), "0\n")


def test_a_submissions_files_shadow_nothing(engine):
    files = {
        "data.csv": b"x\n9\n",
        "colorsys.py": b"raise SystemExit",
        "autograder/__init__.py": b"raise SystemExit",
        "helper.py": b"def twice(x): return 2 * x",
    }
    work = submission(files=files, double="import colorsys\nfrom helper import twice as double")
    assert lost(grade(engine, [work])["student"]) == set()


def test_each_submission_starts_clean(engine):
    code = "import os\nprint(os.listdir(), os.listdir(os.environ['HOME']))\nopen('left', 'w')"
    results = grade(engine, [submission(str(n), {"mean": f"{code};"}) for n in range(6)])
    assert {printed(result) for result in results.values()} == {"['data.csv'] []\n"}


def test_a_changed_data_file_does_not_reach_the_next_submission(engine):
    spoil = "import os\nopen('data.csv', 'r+').write('x\\n9')\nos.utime('data.csv', (0, 0))"
    work = [submission(str(n), {"halve": spoil if n % 2 else "pass"}) for n in range(8)]
    assert not any(map(lost, grade(engine, work).values()))


def test_scratch_files_and_shared_memory_are_each_submissions_own(engine):
    code = """
        import os, time
        from multiprocessing.shared_memory import SharedMemory
        print(os.path.exists('/tmp/autograder-test-note'))
        open('/tmp/autograder-test-note', 'w').close()
        SharedMemory('autograder-test', create=True, size=1)
        time.sleep(0.1)
    """
    results = grade(engine, [submission(str(n), {"mean": code}) for n in range(5)])
    assert {printed(result) for result in results.values()} == {"False\n"}
    assert not any(run.error for result in results.values() for run in result.cells)
    assert not os.path.exists("/tmp/autograder-test-note")
    assert not os.path.exists("/dev/shm/autograder-test")


C_WRITES = """
import ctypes
def saved(value, path='/tmp/autograder-test-model'):
    file = ctypes.CDLL(None).creat(path.encode(), 0o600)
    if file < 0:
        raise OSError(f'Opening {path} failed')
    os.write(file, b'%r' % value)
    os.close(file)
    return float(open(path).read())
"""
MANAGED = """
import multiprocessing as mp
with mp.Manager() as manager:
    found = manager.list()
    workers = [mp.Process(target=found.append, args=(x,)) for x in table['x']]
    [worker.start() for worker in workers], [worker.join() for worker in workers]
    total = float(sum(found))
"""
MEASURES = "import psutil\ndef double(x): return 2 * x * (psutil.Process().memory_info().rss > 0)"


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ({"mean": f"import os\n{C_WRITES}mean = saved(2.5)"}, set()),
        ({"double": f"import os\n{C_WRITES}def double(x): return saved(2 * x)"}, set()),
        ({"mean": f"import os\n{C_WRITES}mean = saved(3.5)"}, {"mean"}),
        ({"mean": "mean = len('/tmp/') / 2", "total": "total = 1 / 0"}, {"total"}),
        ({"total": MANAGED}, set()),
        ({"double": MEASURES}, set()),
    ],
    ids=["cell", "function", "wrong", "only text", "manager", "psutil"],
)
def test_compiled_code_and_other_processes_fare_alike_on_every_kernel(engine, answers, expected):
    task = assignment(Limits(cell_seconds=10, test_seconds=10))
    assert lost(grade(engine, [submission(**answers)], task)["student"]) == expected
    assert not os.path.exists("/tmp/autograder-test-model")


@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run as an ordinary user")
def test_an_ordinary_user_is_confined_too():
    seen = run_as_ordinary_user("""
        import pathlib
        from engine_kit import *
        from autograder.engine import Engine
        mine = pathlib.Path('mine.txt').absolute()
        mine.write_text('secret')
        locked = "import os\\nos.mkdir('d', 0o300)\\nopen('d/f', 'w')"
        with Engine(IMPORTS, jobs=1) as engine:
            work = [submission('a', {'mean': locked}), submission('b', {'mean': f"open('{mine}')"})]
            for result in engine.grade(assignment(), work):
                print(sorted(lost(result)), [run.error.kind for run in result.cells if run.error])
    """)
    assert seen.splitlines() == ["[] ['Limit']", "[] ['FileNotFoundError']"]
