"""The test suite itself: every test runs, and its folders mirror the package."""

import ast
import os
import shutil
import subprocess
import sys

import pytest
from audit_kit import ROOT, run

# The folders of tests/ that have no package of their name.
OWN_FOLDERS = {"course", "formats", "support"}


def written_tests(path):
    for node in ast.parse(path.read_bytes()).body:
        owner = f"{node.name}::" if isinstance(node, ast.ClassDef) else ""
        for member in node.body if owner else [node]:
            if isinstance(member, ast.FunctionDef) and member.name.startswith("test_"):
                yield f"{path.relative_to(ROOT).as_posix()}::{owner}{member.name}"


def test_pytest_collects_every_test_that_is_written():
    files = [path for top in ("tests", "autograder") for path in (ROOT / top).rglob("*.py")]
    written = [test for path in files for test in written_tests(path)]
    command = [sys.executable, "-m", "pytest", "--collect-only", "-q"]
    environment = {name: value for name, value in os.environ.items() if "PYTEST" not in name}
    listed = subprocess.check_output(command, cwd=ROOT, env=environment, text=True)
    collected = {line.partition("[")[0] for line in listed.splitlines() if "::" in line}
    assert set(written) == collected
    # Of two functions with one name in a file, only the second would run.
    assert len(written) == len(collected)


def test_each_folder_of_tests_is_named_for_a_package():
    folders = {path.parent.relative_to(ROOT / "tests") for path in ROOT.glob("tests/**/*.py")}
    strays = [folder for folder in folders if not (ROOT / "autograder" / folder).is_dir()]
    assert {str(folder) for folder in strays} == OWN_FOLDERS


@pytest.mark.parametrize(
    "code",
    ["def test_it():\n    pytest.skip('why')", "pytest.importorskip('not_installed')"],
    ids=["a test", "a whole file"],
)
def test_a_skip_fails_the_run_when_asked_to(tmp_path, code):
    shutil.copy(ROOT / "tests" / "conftest.py", tmp_path)
    (tmp_path / "test_it.py").write_text(f"import pytest\n{code}")
    assert "1 skipped" in run(tmp_path, "pytest").stdout
    refused = run(tmp_path, "pytest", "--fail-on-skip")
    assert refused.returncode != 0
    assert "No test may be skipped" in refused.stdout
