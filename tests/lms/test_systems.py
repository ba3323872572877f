"""A system is one module in lms/systems, and nothing outside that folder tells them apart."""

import ast
import dataclasses
import os
import shutil
import subprocess
import sys

from audit_kit import ROOT
from handed_in import ASSIGNMENT, blank, notebook, solved, zipped

from autograder.build.bundle.stored import bundle_members
from autograder.lms import all_systems

MADE_UP = """
import re
from datetime import datetime

from autograder.lms.class_table import class_table
from autograder.lms.interface import DownloadedFile, Lms


class MadeUp(Lms):
    name = "made-up"
    own_files = ("index.html",)
    table_has_download_ids = False
    reserved_cells = {"audit": "only auditing"}

    def read_file_names(self, paths, assignment):
        matches = (re.fullmatch(r"(.+) #(.+) on (.+) - (.+)", path) for path in paths)
        return {
            m[0]: DownloadedFile("", m[2], m[1], m[4], datetime.strptime(m[3], "%d %b %Y"))
            for m in filter(None, matches)
        }

    def read_table(self, table):
        seat = table.column("seat")
        return None if seat is None else class_table(table, self.name, seat)

    def split_heading(self, heading):
        match = re.fullmatch(r"(.+) <out of (.+)>", heading)
        return match and match.groups()
"""
DOWNLOAD = {
    "One #71 on 9 Jan 2027 - hw.ipynb": notebook(blank()),
    "One #71 on 10 Jan 2027 - hw.ipynb": notebook(solved()),
    "Two #72 on 9 Jan 2027 - hw.ipynb": notebook(solved()),
    "index.html": b"<html>",
}


def test_one_new_module_takes_a_download_to_a_filled_gradebook(tmp_path):
    package = shutil.copytree(ROOT / "autograder", tmp_path / "copy" / "autograder")
    (package / "lms" / "systems" / "made_up.py").write_text(MADE_UP)
    tested_only = dataclasses.replace(ASSIGNMENT, questions=ASSIGNMENT.questions[:3])
    (tmp_path / "hw.zip").write_bytes(zipped(bundle_members(tested_only)))
    (tmp_path / "download").mkdir()
    for name, data in DOWNLOAD.items():
        (tmp_path / "download" / name).write_bytes(data)
    (tmp_path / "sheet.csv").write_text("Seat,Name,HW <out of 30>\n11,One,\n12,Two,audit\n")

    def autograder(arguments):
        command = [sys.executable, "-m", "autograder", *arguments.split()]
        environment = os.environ | {"PYTHONPATH": str(package.parent)}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    assert "2 of 2 submissions graded" in autograder("grade hw.zip download --out graded")
    said = autograder("export graded --gradebook sheet.csv --column HW --out filled.csv")
    assert (tmp_path / "filled.csv").read_text().splitlines()[1:] == ["11,One,30", "12,Two,audit"]
    assert "only auditing" in said


def test_no_other_module_knows_a_system_by_name():
    names = {lms.name for lms in all_systems()}
    assert names >= {"blackboard", "canvas", "moodle"}
    knowing = {
        path.parent.relative_to(ROOT).as_posix()
        for path in (ROOT / "autograder").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant) and node.value in names
    }
    assert knowing == {"autograder/lms/systems"}
