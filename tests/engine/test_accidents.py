"""An accident costs only the answers that it breaks."""

import psutil
import pytest
from engine_kit import ANSWERS, assignment, feedback, grade, lost, printed, submission

from autograder.settings import Limits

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
    "laptop path": (r"print(np.loadtxt(r'C:\Users\me\data.csv', skiprows=1).sum())", "10.0"),
    "syntax error": ("x = (", "SyntaxError"),
    "unprintable error": (
        "class Odd(Exception):\n  def __str__(self): raise ValueError\nprint('\\ud800')\nraise Odd",
        "Odd",
    ),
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
    result = grade(engine, [work])["student"]
    assert lost(result) == {"mean", "total"}
    for name in lost(result):
        assert feedback(result, name).startswith("Cell 2, line 1, raised FileNotFoundError")
        assert "NameError" not in feedback(result, name)


def test_no_process_outlives_its_submission(engine):
    code = (
        "import subprocess\nprint(subprocess.Popen(['sleep', '617'], start_new_session=True).pid)"
    )
    result = grade(engine, [submission(before={"mean": code})])["student"]
    assert not psutil.pid_exists(int(printed(result)))
