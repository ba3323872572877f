"""A small course of three assignments, and clients for its server."""

import atexit
import json
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import requests
from source_kit import FUNCTION_TESTS, answered, code, markdown, question, write_source

from autograder.build import build_assignment
from autograder.serving import Course, release
from autograder.serving.roster_file import load_roster
from autograder.web.course import serve_course

ROSTER = """\
username,name,email,role
ines,Ines Duarte,ines@example.edu,instructor
tariq,Tariq Aziz,tariq@example.edu,TA
ann,Ann Lee,ann@example.edu,student
bob,Bob Müller,bob@example.edu,
"""
RIGHT, WRONG = "def square(x):\n    return x * x", "def square(x):\n    return x + x"
# In the hidden test and its feedback, and in the solution.
SECRETS = ("1234", "1522756", "x ** 2")
HIDDEN = """\
# HIDDEN
def test_large(square):
    from autograder import checks
    if square(1234) != 1522756:
        raise checks.Wrong("The square of 1234 is 1522756.", "doubles instead of squaring")
"""
HELD_OUT = """\
# HIDDEN
def test_model(model):
    import numpy as np
    from autograder import checks
    X = np.arange(8).reshape(-1, 1)
    y = (X[:, 0] >= 4) * 1
    checks.holdout(model, "accuracy", test=(X[:5], y[:5]), final=(X[4:], y[4:]), at_least=0.5)
"""


def write_homework(root, name, due="2099-01-10 23:59", hidden=HIDDEN):
    public = "def test_two(square):\n    assert square(2) == 4, 'The square of 2 is 4.'"
    solution = "def square(x):\n    return x ** 2 # SOLUTION"
    cells = question("square", solution, (public, hidden), "points: 2")
    if name == "hw1":
        cells += question("why", markdown("It grows."), (), "points: 2\nmanual: true")
    if name == "contest":
        solution = code("def model(X):\n    return (X[:, 0] >= 4) * 1 # SOLUTION")
        cells += question("model", solution, (HELD_OUT,), "points: 2")
    late = f'[late]\ndue = "{due}"\ntimezone = "Europe/Paris"\npenalty_per_day = 10\n'
    folder, files = root / "solutions" / name, {"settings.toml": late}
    return write_source(folder, cells, FUNCTION_TESTS, name=name, files=files)


@cache
def _built(name):
    root = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, root)
    build_assignment(write_homework(root, name), pdfs=False)
    return root


def write_course(root, settings="", names=("hw1",)):
    for name in names:
        shutil.copytree(_built(name), root, dirs_exist_ok=True)
    (root / "roster.csv").write_text(ROSTER, encoding="utf-8")
    (root / "course.toml").write_text(settings)
    return root


def work(square=RIGHT, name="hw1", **answers):
    handout = _built(name) / "assignments" / name / f"{name}.ipynb"
    return json.dumps(answered(handout, square=square, **answers)).encode()


def until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end, "it did not happen in time"
        time.sleep(0.03)
    return found


class Client(requests.Session):
    """Someone with a token, or with none."""

    def __init__(self, url, token=None):
        super().__init__()
        self.url, self.token, self.trust_env = url, token, False
        self.headers.update({"Connection": "close"})
        self.headers.update({"Authorization": f"Bearer {token}"} if token else {})

    def request(self, method, path, **options):
        return super().request(method, self.url + path, timeout=120, **options)

    def send_file(self, content, name="hw1", file_name="work.ipynb"):
        return self.post(f"/api/assignments/{name}/attempts", files={"file": (file_name, content)})

    def result(self, id):
        until(lambda: self.get(f"/api/attempts/{id}").json()["status"] != "queued")
        return self.get(f"/api/attempts/{id}").json()

    def hand_in(self, content, name="hw1"):
        return self.result(self.send_file(content, name).json()["id"])


def client(course, id):
    return Client(course.url, course.tokens.issue(course.people.get(id), "personal"))


def settle(course):
    until(lambda: not course.attempts.waiting())


@contextmanager
def opened(root, settings="", names=("hw1",), released=None):
    with Course(write_course(root, settings, names)) as course:
        load_roster(course, None)
        for name in names if released is None else released:
            release(course, name)
        yield course


@contextmanager
def served(root, settings="", names=("hw1",), released=None, **options):
    with (
        opened(root, settings, names, released) as course,
        serve_course(course, **{"port": 0, "jobs": 2} | options),
    ):
        yield course


def command(root, *arguments):
    line = [sys.executable, "-m", "autograder", *map(str, arguments)]
    return subprocess.run(line, cwd=root, capture_output=True, text=True)


@contextmanager
def server_process(root, *arguments):
    """Yields the process of `autograder serve`, and its address."""
    line = [sys.executable, "-m", "autograder", "serve", "--port", "0", *arguments]
    with subprocess.Popen(line, cwd=root, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.terminate()
