"""Runs commands as an instructor would, in a folder of their own."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run(folder, module, *arguments):
    environment = os.environ | {"XDG_CACHE_HOME": str(folder / ".cache"), "COLUMNS": "100"}
    return subprocess.run(
        [sys.executable, "-m", module, *map(str, arguments)],
        cwd=folder,
        env={name: value for name, value in environment.items() if not name.startswith("PYTEST")},
        capture_output=True,
        text=True,
        check=False,
    )


def doc_examples(language):
    page = (ROOT / "docs" / "auditing.md").read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)
