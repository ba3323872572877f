"""The cells and metadata that Otter adds to a student's notebook, and our versions of them."""

import json
from collections.abc import Mapping
from typing import Any

from autograder.build.inputs.draft import Config

# The versions that pass the contract tests. Handouts use Otter's private names too.
REQUIREMENT = "otter-grader~=7.0.0"

_IDS = {
    "# Initialize Otter": "otter-init",
    "%pip install": "otter-install",
    "grader.check_all(": "otter-check-all",
    "grader.export(": "otter-export",
}
_ON_COLAB = """\
!unzip -nq "handout*.zip" -x "*.ipynb"  # First upload handout.zip in the Files pane on the left.
"""


def is_place_for_an_answer(node: Mapping[str, Any]) -> bool:
    """Whether this is the Markdown cell that Otter adds for a written answer."""
    return "otter_answer_cell" in node["metadata"].get("tags", ())


def generated_id(source: str) -> str:
    """The id that we give a code cell that Otter added outside every question."""
    return next(name for text, name in _IDS.items() if text in source)


def our_version(source: str, notebook_name: str, config: Config) -> str:
    """The text that students get for a cell that Otter added."""
    if source.startswith("# Initialize Otter"):
        return _init_source(notebook_name, config)
    return source.replace("%pip install -q otter-grader", f"%pip install -q {REQUIREMENT}")


def with_embedded_tests(notebook: dict[str, Any], tests: Mapping[str, str]) -> dict[str, Any]:
    """The notebook with its test files, by question, in the metadata where Otter looks for them."""
    otter = {**notebook["metadata"]["otter"], "OK_FORMAT": False, "tests": tests}
    return {**notebook, "metadata": {**notebook["metadata"], "otter": otter}}


def _init_source(notebook_name: str, config: Config) -> str:
    arguments = [f"tests_url_prefix={json.dumps(config.url_prefix)}"] if config.url_prefix else []
    if config.runs_on == "default":
        arguments.insert(0, json.dumps(notebook_name, ensure_ascii=False))
    opening = _ON_COLAB if config.runs_on == "colab" else ""
    return f"{opening}import otter\ngrader = otter.Notebook({', '.join(arguments)})"
