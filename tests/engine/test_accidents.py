"""An accident costs only the answers that it breaks."""

import shutil

import psutil
import pytest
from engine_kit import (
    ANSWERS,
    IMPORTS,
    assignment,
    feedback,
    function_case,
    grade,
    grade_one,
    lost,
    printed,
    submission,
)

from autograder.engine import Engine
from autograder.errors import EngineError
from autograder.model.settings import Limits

# A scratch cell above the third answer, and what the result must then say.
HARMLESS = {
    "endless loop": ("while True: pass", "`cell_seconds`"),
    "endless sleep": ("import time\ntime.sleep(600)", "`cell_seconds`"),
    "loop inside C": ("import itertools\nsum(itertools.repeat(1))", "`cell_seconds`"),
    "swallows interrupts": (
        "while True:\n  try:\n    while True: pass\n  except BaseException: pass",
        "`cell_seconds`",
    ),
    "stops itself": ("import os, signal\nos.kill(os.getpid(), signal.SIGSTOP)", "`cell_seconds`"),
    "exit": ("exit()", "SystemExit"),
    "interrupt": ("raise KeyboardInterrupt", "KeyboardInterrupt"),
    "os._exit": ("import os\nos._exit(3)", "exit code 3"),
    "segfault": ("import ctypes\nctypes.string_at(0)", "SIGSEGV"),
    "dies leaving a child": (
        "import os, time\nif os.fork() == 0: time.sleep(60)\nos._exit(0)",
        "exit code 0",
    ),
    "one huge array": ("big = np.ones((200_000, 200_000))", "`memory_mb`"),
    "growing list": ("kept = []\nfor _ in range(100): kept.append(np.empty(10**6))", "`memory_mb`"),
    "one huge file": ("open('f', 'wb').write(bytes(10**7))", "`disk_mb`"),
    "many files": ("for n in range(9): open(str(n), 'wb').write(bytes(10**6))", "`disk_mb`"),
    "many processes": (
        "import subprocess\nfor _ in range(12): subprocess.Popen(['sleep', '60'])",
        "`processes`",
    ),
    "flood": ("for _ in range(20_000): print('x' * 1000)", "output_mb"),
    "input": ("name = input('Name? ')", "Nobody can type"),
    "input in a loop": ("while input() != 'q': pass", "EOFError"),
    "breakpoint": ("breakpoint()\nimport pdb; pdb.set_trace()\nprint('went on')", "went on"),
    "spinning thread": (
        "import threading\ndef spin():\n  while True: pass\nthreading.Thread(target=spin).start()",
        "",
    ),
    "pool left running": (
        "import multiprocessing\npool = multiprocessing.Pool(2)\nprint(pool.map(abs, [-7, -8]))",
        "[7, 8]",
    ),
    "bare fork": ("import os\nos.fork()", ""),
    "n_jobs": (
        "from joblib import Parallel, delayed\nprint(Parallel(2)(delayed(abs)(n) for n in [-7]))",
        "[7]",
    ),
    "chdir": ("import os\nos.chdir('..')\nprint(len(pd.read_csv('data.csv')), 'rows')", "4 rows"),
    "shadowed builtins": ("sum = len = open = list = 3", ""),
    "replaced builtins": ("import builtins\nbuiltins.len = builtins.isinstance = None", ""),
    "warnings as errors": ("import warnings\nwarnings.simplefilter('error')", ""),
    "closed streams": ("import os, sys\nsys.stdout.close()\nsys.stderr = None\nos.close(1)", ""),
    "closed everything": ("import os\nos.closerange(0, 1000)", "ended the Python process"),
    "alarm": ("import signal\nsignal.setitimer(signal.ITIMER_REAL, 5)", ""),
    "magics and shell": ("%matplotlib notebook\n%time x = 7\n!echo shell $x", "shell 7"),
    "pip": ("%pip install nothing\n!pip uninstall -y numpy", "Installing packages does nothing"),
    "plot": ("import matplotlib.pyplot as plt\nplt.plot([1, 2]);", "iVBOR"),
    "widget": ("import ipywidgets\nipywidgets.IntSlider(7)", "IntSlider"),
    "await": ("import asyncio\nprint(await asyncio.sleep(0, 'awaited'))", "awaited"),
    "colab": ("from google.colab import drive\ndrive.mount('/content/drive')\nprint('on')", "on"),
    "drive path": (
        "%cd /content/drive/MyDrive\nprint(pd.read_csv('/content/drive/MyDrive/data.csv').shape)",
        "we read the assignment's `data.csv`",
    ),
    "second download": ("print(pd.read_csv('~/Downloads/data (1).csv').shape)", "(4, 1)"),
    "laptop path": (r"print(np.loadtxt(r'C:\Users\me\data.csv', skiprows=1).sum())", "10.0"),
    "syntax error": ("x = (", "SyntaxError"),
    "unprintable error": (
        "class Odd(Exception):\n  def __str__(self): raise ValueError\nprint('\\ud800')\nraise Odd",
        "Odd",
    ),
    "exit with a status": ("exit(1)", "SystemExit"),
    "deep folders": (
        "import os, posix\nfor _ in range(1100):\n  os.mkdir('d', 0o300)\n  posix.chdir('d')",
        "",
    ),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_a_bad_scratch_cell_costs_nothing(engine, name):
    code, said = HARMLESS[name]
    (result,) = grade(engine, [submission(name, {"total": code})]).values()
    assert lost(result) == set()
    errors = [run.error for run in result.cells if run.error]
    assert said in f"{printed(result)} {errors} {result.notes}"


# These work in Jupyter or on the student's laptop, so the rest of their cell must run.
ORDINARY = {
    "kernel's magic": "%autosave 60\n%store -r",
    "missing extension": "%load_ext not_installed",
    "magic with locals": "def f(y):\n  %env B=$y\nf(3)\nimport os\nassert os.environ['B'] == '3'",
    "window backend": "import matplotlib\nmatplotlib.use('TkAgg')",
    "IPython's debugger": "from IPython.core.debugger import set_trace\nset_trace()",
    "bytes out": "import io, sys\nprint(1, file=io.TextIOWrapper(sys.stdout.buffer), flush=True)",
    "stream probing": "import click\nclick.echo('text')",
    "broken repr": "class B:\n  def __repr__(self): return self.absent\ndisplay(B())",
    "import after chdir": ("import os\nos.mkdir('d')\nos.chdir('d')\nopen('m.py', 'w')\nimport m"),
    "user name": "import getpass\ngetpass.getuser()",
    "plain open": "open('/content/drive/MyDrive/data.csv').read()",
    "upload": "from google.colab import files\nassert files.upload()['data.csv'].startswith(b'x')",
    "pip by subprocess": (
        "import subprocess, sys\n"
        "subprocess.check_call([sys.executable, '-m', 'pip', 'install', 'nothing'])"
    ),
    "shared value": "import multiprocessing as mp\nmp.Value('i', 0)",
    "spawn": "import multiprocessing as mp\nmp.get_context('spawn').Pool(1).map(abs, [1])",
    "a pool for every core": "import os\nassert os.cpu_count() == 2",
    "workers' own numbers": (
        "import multiprocessing as mp\nq = mp.SimpleQueue()\n"
        "def draw(): q.put(np.random.default_rng().random())\n"
        "for _ in 'ab': mp.Process(target=draw).start()\nassert q.get() != q.get()"
    ),
    "thread pools in a new Python": "!python -c 'import threadpoolctl as t; t.threadpool_info()'\n"
    "assert _exit_code == 0",
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_line_does_not_end_its_cell(engine, name):
    work = submission(total=f"{ORDINARY[name]}\ntotal = 10")
    result = grade(engine, [work], assignment(Limits(cell_seconds=20)))["student"]
    assert [run.error for run in result.cells if run.error] == []
    assert lost(result) == set()


@pytest.mark.parametrize(
    "name", ["np.random.seed", "random.seed", "os.chdir", "warnings.simplefilter"]
)
def test_assigning_to_a_function_instead_of_calling_it_costs_nothing(engine, name):
    work = submission(before={"mean": f"import os, random, warnings\n{name} = 42"})
    assert lost(grade(engine, [work], assignment(seed=1))["student"]) == set()


@pytest.mark.parametrize(
    ("setup", "line"),
    [
        ("import threadpoolctl", "threadpoolctl.threadpool_info()"),
        ("import warnings\nwarnings.simplefilter('error')", "np.exp(1000.0)"),
        ("np.seterr(all='raise')", "np.exp(1000.0)"),
    ],
)
def test_a_function_works_under_test_as_it_does_by_itself(engine, setup, line):
    answers = {name: ANSWERS[name].replace(":", f":\n    {line}") for name in ("double", "halve")}
    assert (
        lost(grade(engine, [submission(before={"double": setup}, **answers)])["student"]) == set()
    )


def test_what_a_tested_function_leaves_is_not_charged_to_the_next_cell(engine):
    code = "def double(x):\n  for n in 'abc': open(n, 'wb').truncate(3 * 10**6)\n  return 2 * x"
    assert lost(grade(engine, [submission(double=code)])["student"]) <= {"double"}


def test_a_limit_that_is_noticed_late_spares_the_statements_before_it(engine):
    code = f"total = 10\n{HARMLESS['many files'][0]}\nprint('done')"
    assert lost(grade(engine, [submission(total=code)])["student"]) == set()


def test_a_full_disk_stops_the_run_rather_than_fail_an_answer(engine, monkeypatch):
    full = shutil.disk_usage(".")._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: full)
    code = "def double(x):\n  raise OSError(28, 'No space left on device')"
    with pytest.raises(EngineError, match="is full"):
        grade(engine, [submission(double=code)])


def test_what_a_cell_finished_before_it_hung_still_counts(engine):
    code = f"{ANSWERS['total']}\nprint('so far')\nwhile True: pass"
    result = grade(engine, [submission(total=code)])["student"]
    assert lost(result) == set()
    assert "so far" in printed(result)
    assert [flag.kind for flag in result.flags] == ["timeout"]


@pytest.mark.parametrize("question", ["double", "halve"])
@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("while True: pass", "`test_seconds`"),
        ("__import__('os')._exit(0)", "ended the Python process"),
        ("return np.ones((200_000, 200_000))", "`memory_mb`"),
        ("open('f', 'wb').write(bytes(10**7))", "`disk_mb`"),
        ("raise SystemExit", "SystemExit"),
        ("return 1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_bad_function_costs_only_its_question(engine, question, body, said):
    result = grade(engine, [submission(**{question: f"def {question}(x):\n  {body}"})])["student"]
    assert lost(result) == {question}
    assert said in feedback(result, question)


def test_a_function_may_use_the_notebooks_thread_pool(engine):
    code = """
        from concurrent.futures import ThreadPoolExecutor
        pool = ThreadPoolExecutor(1)
        pool.submit(int).result()
        def double(x): return pool.submit(lambda: 2 * x).result()
    """
    assert lost(grade(engine, [submission(double=code)])["student"]) == set()


def test_the_whole_notebook_has_a_limit(engine):
    task = assignment(Limits(cell_seconds=5, submission_seconds=0.5))
    result = grade(engine, [submission(before={"total": "while True: pass"})], task)["student"]
    assert lost(result) == {"total", "halve"}
    assert "`submission_seconds`" in feedback(result, "halve")


def test_waiting_for_a_processor_is_not_charged(engine):
    # Its rivals share one core with it, so half a second of work takes well over the limit.
    code = """
        import os, subprocess, time
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        rivals = [subprocess.Popen(['sh', '-c', 'while :; do :; done']) for _ in range(4)]
        began = time.process_time()
        while time.process_time() - began < 0.5: pass
        for rival in rivals: rival.kill()
        total = 10
    """
    result = grade(engine, [submission(total=code)])["student"]
    assert (lost(result), result.flags) == (set(), ())


def test_feedback_names_the_root_cause(engine):
    work = submission(
        before={"mean": "extra = pd.read_csv('nowhere.csv')"},
        mean="scaled = extra * 2\nmean = scaled.mean()",
        total="total = mean * 4",
    )
    result = grade(engine, [work], assignment(solution=()))["student"]
    assert lost(result) == {"mean", "total"}
    for name in lost(result):
        assert feedback(result, name).startswith("Cell 2, line 1, raised FileNotFoundError")
        assert "NameError" not in feedback(result, name)


def test_no_process_outlives_its_submission(engine):
    code = "import subprocess\nsubprocess.Popen(['sleep', '617'], start_new_session=True).args"
    assert "617" in printed(grade(engine, [submission(before={"mean": code})])["student"])
    processes = psutil.Process().children(recursive=True)
    assert "sleep" not in [process.name() for process in processes]


def test_ended_workers_do_not_pile_up_as_zombies(engine):
    def zombies():
        found = psutil.Process().children(recursive=True)
        return {each.pid for each in found if each.status() == psutil.STATUS_ZOMBIE}

    before = zombies()
    grade_one(engine, "def f(): return 1", function_case("f", "assert f() == 1", sealed=True))
    assert zombies() <= before


@pytest.mark.parametrize("magic", ["%%time", "%%capture", "%%capture\n%%time", "%%time\n%%capture"])
def test_what_a_cell_under_a_magic_finished_before_it_hung_still_counts(engine, magic):
    code = f"{magic}\n{ANSWERS['total']}\nwhile True: pass"
    assert lost(grade(engine, [submission(total=code)])["student"]) == set()


@pytest.mark.parametrize(("megabytes", "stopped"), [(110, False), (200, True)])
def test_the_memory_of_several_processes_adds_up(engine, megabytes, stopped):
    code = f"""
        import multiprocessing, time
        def hold(_):
            block = np.ones({megabytes} * 2**17)
            time.sleep(0.5)
        with multiprocessing.Pool(2) as pool:
            pool.map(hold, [1, 2], chunksize=1)
    """
    task = assignment(Limits(memory_mb=300))
    result = grade(engine, [submission(before={"mean": code})], task)["student"]
    assert [flag.kind for flag in result.flags] == ["limit"] * stopped


def test_a_library_that_starts_a_thread_as_it_loads_is_not_forked(tmp_path, monkeypatch):
    (site := tmp_path / "site-packages").mkdir()
    library = "from concurrent.futures import *\npool = ThreadPoolExecutor(1)\npool.submit(int)"
    (site / "threaded.py").write_text(library)
    monkeypatch.setenv("PYTHONPATH", str(site))
    code = "from threaded import pool\ndef double(x): return pool.submit(lambda: 2 * x).result()"
    with Engine((*IMPORTS, "threaded")) as engine:
        result = grade(engine, [submission(double=code)])["student"]
    assert (lost(result), result.flags) == (set(), ())


def test_an_error_inside_an_earlier_function_points_to_that_cell(engine):
    work = submission(double="def double(x):\n  return 2 * x / (x != 5)", total="total = double(5)")
    said = feedback(grade(engine, [work])["student"], "total")
    assert said.startswith("Cell 3, line 2, raised ZeroDivisionError")
    assert "(when cell 4 called it)" in said


def test_a_misspelt_answer_is_pointed_out(engine):
    result = grade(engine, [submission(total="totl = 10")])["student"]
    assert "You wrote `totl`: rename it `total`." in feedback(result, "total")
