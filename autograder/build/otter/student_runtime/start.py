"""Puts the parts above to work."""

import builtins
from typing import Any

from .export import export_without_failed_pdf
from .handout import read_handout
from .modules import Reloader, export_with
from .notebook_file import follow_renames
from .progress import Progress
from .run_all import excuse_blanks
from .wording import word_failures


def start(description: dict[str, Any]) -> None:
    progress = Progress(read_handout(description))
    follow_renames()
    export_without_failed_pdf()
    word_failures(progress, description["modules"])
    if hasattr(builtins, "get_ipython"):
        excuse_blanks(builtins.get_ipython(), progress)
    if modules := description["modules"]:
        export_with(modules)
        if hasattr(builtins, "get_ipython"):
            Reloader(builtins.get_ipython(), modules)
