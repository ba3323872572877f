"""Times a course's server: one attempt beside `otter run`, and a deadline rush.

python -m benchmarks.serving [--students 500] [--seconds 60] [--markers 2]
"""

import argparse
import re
import statistics
import subprocess
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import requests

from autograder.serving import Course
from autograder.web.answers import key_of
from benchmarks.contest import Contest
from benchmarks.homework import LIGHT, write_source
from benchmarks.timing import BIN, ENVIRONMENT, run

NAME = LIGHT.name
QUESTION = next(iter(LIGHT.questions))
POLL_SECONDS = 0.02
# A marker opens an answer and marks it this often.
MARKING_SECONDS = 2

Latencies = dict[str, list[float]]


class Site:
    """A running server, with a token for each person."""

    def __init__(self, course: Course) -> None:
        self.course, self.url = course, course.url
        self.tokens = {m.id: course.tokens.issue(m, "personal") for m in course.people.everyone()}

    def ask(self, who: str, method: str, path: str, **options: object) -> requests.Response:
        with requests.Session() as web:
            web.trust_env = False
            web.headers["Authorization"] = f"Bearer {self.tokens[who]}"
            reply = web.request(method, self.url + path, timeout=120, **options)
        reply.raise_for_status()
        return reply

    def hand_in(self, notebook: Path) -> str:
        files = {"file": (notebook.name, notebook.read_bytes())}
        path = f"/api/assignments/{NAME}/attempts"
        return self.ask(notebook.parent.name, "POST", path, files=files).json()["id"]

    def settle(self) -> None:
        while self.course.attempts.waiting():
            time.sleep(POLL_SECONDS)


@contextmanager
def serving(root: Path, students: list[str]) -> Iterator[Site]:
    rows = "".join(f"{student},student\n" for student in students)
    (root / "roster.csv").write_text(f"username,role\nmarker,assistant\n{rows}")
    run(BIN / "autograder", "release", NAME, cwd=root)
    line = [BIN / "autograder", "serve", "--port", "0"]
    with subprocess.Popen(line, cwd=root, env=ENVIRONMENT, stdout=subprocess.PIPE) as server:
        try:
            server.stdout.readline()
            with Course(root) as course:
                yield Site(course)
        finally:
            server.terminate()


def seconds_of(step: Callable[[], object]) -> float:
    began = time.perf_counter()
    step()
    return time.perf_counter() - began


def to_result(site: Site, notebook: Path) -> tuple[float, float]:
    """Seconds from the upload to the public results, and to those of all the tests."""
    began = time.perf_counter()
    path = f"/api/attempts/{site.hand_in(notebook)}"
    while site.ask(notebook.parent.name, "GET", path).json()["status"] == "queued":
        time.sleep(POLL_SECONDS)
    public = time.perf_counter() - began
    site.settle()
    return public, time.perf_counter() - began


def visit(site: Site, notebook: Path, latencies: Latencies) -> None:
    page = notebook.parent.name, "GET", f"/assignments/{NAME}"
    latencies["page"].append(seconds_of(lambda: site.ask(*page)))
    latencies["receipt"].append(seconds_of(lambda: site.hand_in(notebook)))


def mark(site: Site, student: str, latencies: Latencies) -> None:
    where = {"question": QUESTION, "at": key_of(student)}
    began = time.perf_counter()
    page = site.ask("marker", "GET", f"/staff/{NAME}/marking/answers", params=where).text
    latencies["marking page"].append(time.perf_counter() - began)
    change = {"mark": {"text": "Seen."}, "revision": re.search(r'"revision": "(.*?)"', page)[1]}
    site.ask("marker", "POST", f"/staff/{NAME}/marking/mark", params=where, json=change)


def rush(site: Site, notebooks: list[Path], seconds: float, markers: int) -> Latencies:
    latencies: Latencies = defaultdict(list)
    over = threading.Event()

    def keep_marking(student: str) -> None:
        while not over.wait(MARKING_SECONDS):
            mark(site, student, latencies)

    with ThreadPoolExecutor(100) as threads:
        marking = [threads.submit(keep_marking, n.parent.name) for n in notebooks[:markers]]
        began, visits = time.perf_counter(), []
        try:
            for number, notebook in enumerate(notebooks):
                time.sleep(max(began + number * seconds / len(notebooks) - time.perf_counter(), 0))
                visits.append(threads.submit(visit, site, notebook, latencies))
            for each in visits:
                each.result()
        finally:
            over.set()
        for each in marking:
            each.result()
    return latencies


def p95(values: list[float]) -> float:
    return sorted(values)[int(0.95 * len(values))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"students": 500, "seconds": 60, "markers": 2, "samples": 20}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "course")
        source = write_source(LIGHT, root / "solutions" / NAME)
        contest = Contest(source, Path(scratch), asked.students)
        notebooks, samples = contest.notebooks, contest.notebooks[: asked.samples]
        otter = BIN / "otter", "run", "-a", contest.otters_bundle, "-o", scratch
        theirs = statistics.median(run(*otter, n).seconds for n in samples[:3])
        with serving(root, [notebook.parent.name for notebook in notebooks]) as site:
            to_result(site, notebooks[0])  # Waits for the engine to be warm.
            public, whole = map(
                statistics.median, zip(*(to_result(site, n) for n in samples), strict=True)
            )
            print(f"otter run: {theirs:.2f} s")
            print(f"upload to public results: {public:.3f} s, {theirs / public:.0f} times faster")
            print(f"upload to all results: {whole:.3f} s, {theirs / whole:.0f} times faster")

            idle: Latencies = defaultdict(list)
            for notebook in samples:
                visit(site, notebook, idle)
                site.settle()
                mark(site, notebook.parent.name, idle)
            busy = rush(site, notebooks, asked.seconds, min(asked.markers, len(samples)))
            print(f"the last result came {seconds_of(site.settle):.1f} s after the rush")
            for kind, values in busy.items():
                before, during = p95(idle[kind]), p95(values)
                print(
                    f"{kind}, 95th percentile: {1000 * before:.1f} ms idle, "
                    f"{1000 * during:.1f} ms in the rush, {during / before:.1f} times"
                )
            graded = [
                v
                for v in site.course.book(NAME).history.versions()
                if v.entry and v.entry.status == "graded"
            ]
            print(f"attempts lost: {1 + 2 * len(samples) + len(notebooks) - len(graded)}")


if __name__ == "__main__":
    main()
