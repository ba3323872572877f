"""Follows the tutorial from an empty folder. Each command must print what the page shows."""

import doctest
import json
import os
import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

from docs_kit import as_cells, blocks, sections
from source_kit import answered

import autograder

STEPS = list(sections("tutorial.md").values())


def printed_by(command):
    words = shlex.split(command)
    if words[0] == "autograder":
        words = [sys.executable, "-m", *words]
    terminal = os.environ | {"COLUMNS": "100", "BROWSER": "true", "PYTHONUTF8": "1"}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(words, env=terminal, **streams) as process:
        printed = ""
        if "review" in words:
            printed = process.stdout.readline() + process.stdout.readline()
            give_full_marks()
            process.terminate()
        printed += process.stdout.read()
    assert process.returncode == 0, printed
    return printed


def run_commands(step):
    for example in "".join(blocks(step, "console")).split("$ ")[1:]:
        command, _, shown = example.partition("\n")
        # How often the progress line shows depends on the machine's speed.
        printed = re.sub(r"(?m)^Graded \d of 2\n", "", printed_by(command)).lstrip()
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert doctest.OutputChecker().check_output(shown.lstrip(), printed, flags), printed


def add_question(step):
    source = Path("solutions/trees/trees.ipynb")
    notebook = json.loads(source.read_bytes())
    notebook["cells"] += [cell | {"id": f"added-{n}"} for n, cell in enumerate(as_cells(step))]
    source.write_text(json.dumps(notebook))


def hand_in(step):
    ada, bo = Path("submissions/ada.ipynb"), Path("submissions/bo.ipynb")
    cells = json.loads(ada.read_bytes())["cells"]
    blanks = [c["id"] for c in cells if c["cell_type"] == "code" and "..." in "".join(c["source"])]
    names = [blank.removesuffix("-answer") for blank in blanks]
    answers = dict(zip(names, blocks(step, "python"), strict=True))
    ada.write_text(json.dumps(answered(ada, **answers, why_shallow="It learns the noise.")))
    right, wrong = (line[1:] for line in blocks(step, "diff")[0].splitlines())
    bo.write_text(ada.read_text().replace(right, wrong))


def give_full_marks():
    with autograder.Gradebook("graded") as book:
        for student in ("ada", "bo"):
            book.set_mark(student, "why_shallow", autograder.Mark(1))


def test_the_tutorial_leads_to_returned_grades(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    _, start, add, build, audit, play, grade, mark, give_back, _ = STEPS
    run_commands(start)
    add_question(add)
    run_commands(build + audit + play)
    hand_in(play)
    run_commands(grade + mark)
    Path("gradebook.csv").write_text(*blocks(give_back, "csv"))
    run_commands(give_back)

    with zipfile.ZipFile("filled-feedback.zip") as pages:
        assert sorted(pages.namelist()) == ["ada.html", "bo.html"]
    with autograder.Gradebook("graded") as book:
        feedback = book.result("bo").questions[1].feedback
    assert feedback.split() == blocks(grade, "text")[0].split()
