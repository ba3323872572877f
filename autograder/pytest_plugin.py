"""Makes `pytest` audit every `solutions/<name>/<name>.ipynb`.

Pytest loads this in every project of the environment, so it imports nothing until it finds one.
"""

from pathlib import Path

import pytest


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    folder = file_path.parent
    if folder.parent.name != "solutions" or file_path.name != f"{folder.name}.ipynb":
        return None
    # Another project may keep plain notebooks in a folder of this name.
    if b"begin question" not in file_path.read_bytes().lower():
        return None
    from autograder.audit.pytest_items import SourceNotebook

    return SourceNotebook.from_parent(parent, path=file_path)
