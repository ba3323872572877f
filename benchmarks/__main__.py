"""Prints each figure as a row of a Markdown table."""

import argparse
import base64
import compileall
import json
import os
import random
import shutil
import statistics
import sys
import sysconfig
import tempfile
import time
import urllib.request
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import autograder
from benchmarks import homework, nbgrader_peer
from benchmarks.contest import Contest
from benchmarks.timing import BIN, median_of_three, run

CLASS = 200
COURSE_CLASS = 40
COURSE = (
    "supervised-learning",
    "gradient-descent",
    "naive-bayes",
    "neural-networks",
    "pipelines",
    "classification",
)


def row(work: str, seconds: float, peer: str, theirs: float) -> None:
    print(f"| {work} | {seconds:.3f} s | {peer} | {theirs:.3f} s | {theirs / seconds:.1f}x |")
    sys.stdout.flush()


class Benchmarks:
    def __init__(self, folder: Path, sample: int, nbgrader: Path | None) -> None:
        self.folder, self.sample, self.nbgrader = folder, sample, nbgrader

    def contest(self, task: homework.Homework, size: int) -> Contest:
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        return Contest(homework.write_source(task, folder / "source"), folder, size)

    def race(self, work: str, contest: Contest) -> tuple[float, float]:
        size = len(contest.notebooks)
        ours = contest.ours().seconds / size
        otter = contest.otter(self.sample)
        row(f"{work}, each of {size}", ours, "Otter", otter)
        return ours, otter

    @cached_property
    def light_contest(self) -> Contest:
        return self.contest(homework.LIGHT, CLASS)

    def light(self) -> None:
        contest = self.light_contest
        ours, otter = self.race("light homework", contest)
        row(f"`grade` again, {CLASS} unchanged", contest.again().seconds, "first run", ours * CLASS)
        began = time.perf_counter()
        autograder.grade(contest.bundle, contest.handed_in, self.folder / "from-python")
        row("the same from Python", (time.perf_counter() - began) / CLASS, "Otter", otter)
        row("the floor: a bare fork, no tests", contest.floor(), "Otter", otter)
        if self.nbgrader:
            jobs, course = len(os.sched_getaffinity(0)), self.folder / "nbgrader"
            theirs = nbgrader_peer.seconds_each(self.nbgrader, homework.LIGHT, course, 6, jobs)
            row(f"light homework, each of {CLASS}", ours, "nbgrader", theirs)

    def commands(self) -> None:
        contest = self.light_contest
        cold = statistics.median(contest.ours(1).seconds for _ in range(3))
        otter_run = (BIN / "otter", "run", "-a", contest.otters_bundle, "-o", self.folder)
        theirs = median_of_three(*otter_run, contest.notebooks[0])
        row("one submission, cold", cold, "`otter run`", theirs)
        gradescope = median_of_three(contest.gradescope_script())
        row("the same by Gradescope's script", gradescope, "`otter run`", theirs)
        builds = median_of_three(*contest.our_build), median_of_three(*contest.otters_build)
        row("`build`", builds[0], "`otter assign`", builds[1])
        solved = shutil.copy(contest.notebooks[0], contest.handout.with_name("solved.ipynb"))
        check = median_of_three(BIN / "autograder", "check", solved)
        row("`check`", check, "`otter run`", theirs)
        row("`--help`", median_of_three(BIN / "autograder", "--help"), "cold grade", cold)
        contest.ours()
        sheet = self.folder / "canvas.csv"
        people = "".join(f"Student {n},{n},,student-{n:04},A,\n" for n in range(CLASS))
        header = "Student,ID,SIS User ID,SIS Login ID,Section,HW (1)\nPoints Possible,,,,,10\n"
        sheet.write_text(header + people)
        export = ("export", contest.out, "--gradebook", sheet, "--column", "HW", "--out")
        seconds = median_of_three(BIN / "autograder", *export, self.folder / "filled.csv")
        row(f"`export`, {CLASS} students", seconds, "cold grade", cold)
        with autograder.serve_review(contest.out) as review:
            began = time.perf_counter()
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(review.url).read()
            row("first page of `review`", time.perf_counter() - began, "cold grade", cold)

    def slow(self) -> None:
        self.race("set-up reads a 100 MB CSV", self.contest(homework.slow_setup(100), 40))
        contest = self.contest(homework.SLOW_ANSWER, 24)
        ours, _ = self.race("an answer is a grid search", contest)
        source = contest.source
        source.write_text(source.read_text().replace("sum() == 576", "sum() > 500"))
        run(*contest.our_build)
        row(
            "`grade` after a fix to an earlier test",
            contest.again().seconds,
            "first run",
            ours * 24,
        )

    def torch(self) -> None:
        self.race("a small PyTorch network", self.contest(homework.TORCH, 100))

    def large(self) -> None:
        self.race("100 questions", self.contest(homework.MANY_QUESTIONS, 40))
        self.race("a check on a million rows", self.contest(homework.MILLION_ROWS, 20))
        contest = self.contest(homework.LIGHT, 20)
        image = base64.b64encode(random.Random(0).randbytes(15 * 2**20)).decode()
        saved = {"output_type": "display_data", "metadata": {}, "data": {"image/png": image}}
        for path in contest.notebooks:
            notebook = json.loads(path.read_bytes())
            next(c for c in notebook["cells"] if c["cell_type"] == "code")["outputs"] = [saved]
            path.write_text(json.dumps(notebook))
        self.race("a 20 MB notebook", contest)

    def course(self) -> None:
        for name in COURSE:
            contest = self.course_contest(name, COURSE_CLASS)
            self.race(f"`{name}`", contest)
            row("the same, reruns aside", contest.without_reruns(), "a bare fork", contest.floor())

    def audits(self) -> None:
        for name in COURSE:
            contest = self.course_contest(name, self.sample)
            contest.ours()
            otter, began = contest.otter(self.sample), time.perf_counter()
            audit = autograder.audit_assignment(contest.source)
            seconds = time.perf_counter() - began
            graded = len({verdict.name for verdict in audit.verdicts}) + len(audit.mutants)
            work = f"`audit` of `{name}`, {graded} notebooks"
            row(work, seconds, "Otter on as many", otter * graded)

    def course_contest(self, name: str, size: int) -> Contest:
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        shutil.copytree(homework.ROOT / "solutions" / name, folder / "source")
        return Contest(folder / "source" / f"{name}.ipynb", folder, size)

    def scale(self) -> None:
        contest = self.contest(homework.LIGHT, 10 * CLASS)
        small, big = contest.ours(CLASS), contest.ours()
        work = f"each of {10 * CLASS} (coordinator {big.peak_mb:.0f} MB)"
        peer = f"each of {CLASS} ({small.peak_mb:.0f} MB)"
        row(work, big.seconds / (10 * CLASS), peer, small.seconds / CLASS)


PARTS: dict[str, Callable[[Benchmarks], None]] = {
    "light": Benchmarks.light,
    "commands": Benchmarks.commands,
    "slow": Benchmarks.slow,
    "torch": Benchmarks.torch,
    "large": Benchmarks.large,
    "course": Benchmarks.course,
    "audits": Benchmarks.audits,
    "scale": Benchmarks.scale,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--sample", type=int, default=8, help="submissions that Otter grades")
    parser.add_argument("--nbgrader", type=Path, help="the nbgrader of another environment")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    for code in (sysconfig.get_path("purelib"), Path(autograder.__file__).parent):
        compileall.compile_dir(code, quiet=2, workers=0)
    print("| Work | Time | Against | Its time | Ratio |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        benchmarks = Benchmarks(Path(folder), options.sample, options.nbgrader)
        for part in options.parts or PARTS:
            PARTS[part](benchmarks)


if __name__ == "__main__":
    main()
