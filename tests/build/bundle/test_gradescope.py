import platform
from dataclasses import replace
from importlib.metadata import version

from handed_in import ASSIGNMENT

from autograder.build.bundle.gradescope import gradescope_files


def lines(name, imports=(), requirements=()):
    files = gradescope_files(replace(ASSIGNMENT, imports=imports), requirements)
    return files[f"runtime/{name}"].decode().splitlines()


def test_versions_are_those_installed_here():
    assert lines("python-version") == [platform.python_version()]
    assert f"pyyaml=={version('pyyaml')}" in lines("requirements.txt", ("yaml", "json"))
    assert f"scipy=={version('scipy')}" in lines("constraints.txt")


def test_the_instructors_lines_are_kept_unless_another_version_was_verified():
    wanted = lines("requirements.txt", (), ["Rich[jupyter]==1.0  # old", "not-installed>=2"])
    assert {f"rich[jupyter]=={version('rich')}", "not-installed>=2"} <= set(wanted)


def test_our_own_names_are_never_installed_from_an_index():
    own = ["autograder", "ML_Autograder==0.1", "otter-grader"]
    for name in ("requirements.txt", "constraints.txt"):
        assert "grader" not in " ".join(lines(name, ("autograder.checks", "otter"), own))


def test_no_notebook_or_demo_is_shipped():
    names = gradescope_files(ASSIGNMENT)
    assert {
        "setup.sh",
        "run_autograder",
        "runtime/autograder/engine/coordinator/engine.py",
    } <= names.keys()
    assert not [n for n in names if "/demo/" in n or n.endswith((".ipynb", ".toml", ".pyc"))]
