"""One assignment, built by both tools, with a class that both can grade."""

import csv
import json
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.homework import write_class
from benchmarks.timing import BIN, Timed, run

HERE = Path(__file__).parent
WITHOUT_RERUNS = """
import sys, autograder, autograder.engine.coordinator.grader as grader
grader.run_experiments = lambda *arguments: None
autograder.grade(*sys.argv[1:])
"""


class Contest:
    def __init__(self, source: Path, folder: Path, size: int) -> None:
        self.source, self.folder = source, folder
        self.our_build = (BIN / "autograder", "build", source, "--out", folder / "ours")
        self.otters_build = (BIN / "otter", "assign", "--no-pdfs", source, folder / "otters")
        run(*self.our_build)
        run(*self.otters_build, "--no-run-tests")
        self.bundle = folder / "ours" / "autograder.zip"
        self.handout = folder / "ours" / "student" / source.name
        self.notebooks = write_class(source, self.handout, folder / "class", size)
        self.out = folder / "graded"

    @property
    def otters_bundle(self) -> Path:
        return next((self.folder / "otters" / "autograder").glob("*.zip"))

    def ours(self, count: int | None = None) -> Timed:
        """The whole command, into a new folder, with the sandbox on."""
        self.handed_in = Path(tempfile.mkdtemp(dir=self.folder))
        for notebook in self.notebooks[:count]:
            shutil.copy(notebook, self.handed_in / f"{notebook.parent.name}.ipynb")
        self.out = Path(tempfile.mkdtemp(dir=self.folder))
        return self.again()

    def again(self) -> Timed:
        return run(BIN / "autograder", "grade", self.bundle, self.handed_in, "--out", self.out)

    def without_reruns(self) -> float:
        """Seconds a submission, for the class of our last run, if no experiment were made."""
        out = tempfile.mkdtemp(dir=self.folder)
        timed = run(sys.executable, "-c", WITHOUT_RERUNS, self.bundle, self.handed_in, out)
        return timed.seconds / len(self.notebooks)

    def gradescope_script(self) -> Path:
        """The script that grades the first notebook, in a folder laid out as the container is."""
        root = Path(tempfile.mkdtemp(dir=self.folder))
        shutil.unpack_archive(self.bundle, root / "source")
        shutil.copytree(self.notebooks[0].parent, root / "submission")
        (root / "runtime").mkdir()
        (root / "runtime" / "env").symlink_to(sys.prefix)
        (script := root / "source" / "run_autograder").chmod(0o755)
        return script

    def otter(self, count: int | None) -> float:
        """Seconds a submission, after checking that it gave the totals of our last run."""
        notebooks = self.notebooks[:count]
        timed = run(sys.executable, HERE / "otter_pool.py", self.otters_bundle, *notebooks)
        theirs = json.loads(timed.output.splitlines()[-1])
        with (self.out / "grades.csv").open() as grades:
            ours = [float(row["total"]) for row in csv.DictReader(grades)][: len(theirs)]
        if [round(total, 2) for total in theirs] != [round(total, 2) for total in ours]:
            raise SystemExit(f"{self.source.name}: Otter gave {theirs}, and we gave {ours}.")
        # Its pool starts once for a class, so a sample isn't charged for that.
        start_up = run(sys.executable, "-c", "import otter.api").seconds
        return (timed.seconds - start_up) / len(notebooks)

    def floor(self) -> float:
        timed = run(sys.executable, HERE / "floor.py", *self.notebooks, cwd=self.source.parent)
        return timed.seconds / len(self.notebooks)
