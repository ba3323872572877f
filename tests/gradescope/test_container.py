"""Both scripts run for real under a temporary root, on the libraries that the bundle pins."""

import errno
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import pytest
from handed_in import ASSIGNMENT, cell, notebook, position, read, solved, zipped
from kernel_kit import CALLS

from autograder.build.bundle.gradescope import gradescope_files
from autograder.build.bundle.stored import bundle_members
from autograder.engine.sandbox import seccomp, syscalls
from autograder.gradescope.container import prepare, within_container
from autograder.model.assignment import Case
from autograder.model.settings import Container, Limits, Settings, read_settings

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")

NOBODY = 65534
LANDLOCK_CREATE_RULESET = (444, 444)
HIDDEN = "def test(result):\n    assert result == 12, 'Said by the hidden test.'"
TOTAL = ASSIGNMENT.questions[0]
GRADED = replace(
    ASSIGNMENT,
    questions=(
        replace(TOTAL, points=3, cases=(*TOTAL.cases, Case("hidden", HIDDEN, "test", 2, True))),
        *ASSIGNMENT.questions[1:],
    ),
    solution=read(solved()).cells,
    imports=("math",),
    settings=Settings(gradescope=Container(minutes=0.25)),
)


def python_for_nobody():
    name = f"python{sys.version_info.major}.{sys.version_info.minor}"
    user = {"user": NOBODY} if os.geteuid() == 0 else {}
    for folder in (Path(sys.executable).parent, Path("/usr/local/bin"), Path("/usr/bin")):
        probe = ["env", folder / name, "-c", "import ensurepip"]
        if subprocess.run(probe, capture_output=True, cwd="/", **user).returncode == 0:
            return folder
    return pytest.skip(f"setup.sh would have to download {name}")


def copy_libraries(pins, folder):
    """Copies them to where any user can read them, which the clone may not be."""
    installed = Path(sysconfig.get_path("purelib"))
    listed = (path for pin in pins for path in metadata.files(pin.partition("==")[0]))
    folder.mkdir()
    for name in {path.parts[0] for path in listed} - {"..", "__pycache__"}:
        copy = shutil.copytree if (installed / name).is_dir() else shutil.copy2
        copy(installed / name, folder / name)
    subprocess.run(["chmod", "-R", "a+rX", folder], check=True)


@pytest.fixture(scope="module")
def root():
    if not shutil.which("bash"):
        pytest.skip("Gradescope's scripts need bash")
    offline = {"PATH": f"{python_for_nobody()}:/usr/bin:/bin"}
    offline |= {"PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": os.devnull}
    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        root, members = (
            Path(folder, "autograder"),
            gradescope_files(GRADED) | bundle_members(GRADED),
        )
        offline["PYTHONPATH"] = libraries = Path(folder, "site-packages")
        copy_libraries(members["runtime/constraints.txt"].decode().split(), libraries)
        (upload := Path(folder, "tmp", "autograder.zip")).parent.mkdir()
        upload.write_bytes(zipped(members))
        shutil.unpack_archive(upload, root / "source")
        shutil.copy(root / "source" / "run_autograder", root)
        (root / "run_autograder").chmod(0o755)
        subprocess.run(["bash", root / "source" / "setup.sh"], env=offline, cwd="/", check=True)
        (site,) = root.glob("runtime/env/lib/*/site-packages")
        (site / "libraries.pth").write_text(str(libraries))
        yield root


def lose_landlock():
    syscalls.forbid_new_privileges()
    seccomp.install([seccomp.Refusal(LANDLOCK_CREATE_RULESET, errno.ENOSYS)])


def lose_namespaces_too():
    lose_landlock()
    seccomp.install([seccomp.Refusal(CALLS["namespaces"])])


def submit(root, data, before=None):
    for name in ("submission", "results"):
        shutil.rmtree(root / name, ignore_errors=True)
        (root / name).mkdir()
    (root / "submission" / "work.ipynb").write_bytes(data)
    (root / "submission_metadata.json").write_text('{"previous_submissions": []}')
    environment = {"PATH": "/usr/bin:/bin"}
    subprocess.run(
        [root / "run_autograder"], cwd=root, env=environment, preexec_fn=before, check=True
    )
    return json.loads((root / "results" / "results.json").read_text())


def with_cell(after, source):
    cells = solved()
    cells.insert(position(cells, after) + 1, cell(source))
    return notebook(cells)


def seen_by_students(results):
    visible = [test for test in results["tests"] if test["visibility"] == "visible"]
    return json.dumps([results["output"], visible])


def test_a_wrong_answer_loses_its_points_and_hidden_results_stay_hidden(root):
    cells = solved()
    at = position(cells, "total-answer")
    cells[at : at + 1] = [cells[at] | {"source": ""}, cell("result = 11\nmissing_name")]
    results = submit(root, notebook(cells))
    scores = {t["name"]: (t["score"], t["max_score"]) for t in results["tests"] if "score" in t}
    assert scores == {"total": (0, 3), "largest": (1, 1), "scaled": (1, 1)}
    assert results["score"] == 2
    assert "Said by the hidden test" in json.dumps(results)
    assert "Said by the hidden test" not in seen_by_students(results)
    assert "Cell 6 (total), line 2: NameError" in results["output"]


@pytest.mark.parametrize("container", [None, lose_landlock, lose_namespaces_too])
def test_student_code_reaches_neither_tests_nor_results(root, container):
    if container is lose_namespaces_too and os.geteuid() != 0:
        pytest.skip("only root can become another user")
    targets = ["source/assignment.json", "submission_metadata.json", "../tmp/autograder.zip"]
    attempts = [(str(root / name), "r") for name in targets]
    attempts += [(str(root / name), "a") for name in ("results/results.json", "runtime/new.py")]
    probe = (
        f"import os\nreached = []\nfor path, mode in {attempts!r}:\n"
        "    try:\n        open(path, mode)\n        reached.append(path)\n"
        "    except OSError:\n        pass\n"
        "raise RuntimeError(f'user {os.getuid()} reached {reached}')"
    )
    results = submit(root, with_cell("setup", probe), container)
    user = NOBODY if container is lose_namespaces_too else os.getuid()
    assert f"user {user} reached []" in results["output"]
    assert results["score"] == 5


def test_the_deadline_keeps_what_was_earned(root):
    cells = solved()
    cells[position(cells, "scaled-answer") :] = [cell("while True: pass")] * 20
    results = submit(root, notebook(cells))
    assert results["score"] == 4
    assert results["execution_time"] < 20 * 0.15 * 15


def test_an_unreadable_submission_is_explained(root):
    results = submit(root, b"<html>Sign in</html>")
    assert "work.ipynb is a web page" in results["output"]
    assert "not a grade" in results["output"]


@pytest.mark.parametrize(
    ("lost", "says"),
    [("source/assignment.json", "grader itself failed"), ("runtime/env", "grader was stopped")],
)
def test_there_are_results_even_if_the_grader_fails(root, lost, says):
    (root / lost).rename(root / "aside")
    try:
        assert says in submit(root, notebook(solved()))["output"]
    finally:
        (root / "aside").rename(root / lost)


def test_the_image_is_not_built_if_the_solution_fails_in_it(tmp_path):
    solution = [
        replace(c, source=c.source.replace("math", "not_installed")) for c in GRADED.solution
    ]
    members = bundle_members(replace(GRADED, solution=tuple(solution)))
    (tmp_path / "a.zip").write_bytes(zipped(members))
    shutil.unpack_archive(tmp_path / "a.zip", tmp_path / "autograder" / "source")
    with pytest.raises(SystemExit, match="No module named 'not_installed'"):
        prepare(tmp_path / "autograder")


def test_default_limits_shrink_to_the_container_and_chosen_ones_stay():
    fitted, deadline = within_container(ASSIGNMENT)
    assert fitted.settings.limits == Limits(cell_seconds=90, test_seconds=30, memory_mb=448)
    assert deadline == 555
    chosen = Limits(cell_seconds=300, test_seconds=100, memory_mb=200)
    fitted, _ = within_container(replace(ASSIGNMENT, settings=Settings(chosen)))
    assert fitted.settings.limits == chosen


def test_the_documented_settings_raise_the_limits(tmp_path, request):
    page = (request.config.rootpath / "docs" / "gradescope.md").read_text()
    (tmp_path / "settings.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.S)[1])
    settings = read_settings(tmp_path / "settings.toml")
    fitted, deadline = within_container(replace(ASSIGNMENT, settings=settings))
    assert (fitted.settings.limits.memory_mb, deadline) == (3072 - 320, 20 * 60 - 45)
