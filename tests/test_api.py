import subprocess
import sys

import pytest

import autograder
from autograder.cli import COMMANDS

HEAVY = {"numpy", "pandas", "sklearn", "matplotlib", "IPython", "otter", "nbformat"}


def test_every_public_name_loads():
    for name in dir(autograder):
        assert getattr(getattr(autograder, name), "__name__", name) == name
    with pytest.raises(AttributeError):
        _ = autograder.nothing


def test_help_lists_every_command_and_loads_no_scientific_library():
    command = [sys.executable, "-X", "importtime", "-m", "autograder", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(f"\n  {name} " in done.stdout for name in COMMANDS)
    assert not HEAVY & {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
