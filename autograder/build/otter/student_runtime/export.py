"""Lets `grader.export` finish its zip on a machine that can't make a PDF."""

import warnings
from functools import partial, wraps
from typing import Any

import otter


def export_without_failed_pdf() -> None:
    export = otter.Notebook.export

    @wraps(export)
    def exporting(*args: Any, **options: Any) -> Any:
        from unittest.mock import patch

        from otter.check import notebook

        make_pdf = partial(_pdf_or_note, notebook.export_notebook)
        with patch.object(notebook, "export_notebook", make_pdf), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Could not locate a PDF")
            return export(*args, **options)

    otter.Notebook.export = exporting


def _pdf_or_note(make_pdf: Any, *args: Any, **options: Any) -> Any:
    try:
        return make_pdf(*args, **options)
    except Exception as error:  # LaTeX, pandoc and Chromium each fail in their own way.
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        print(
            f"No PDF could be made: {cause}\nThe zip has your notebook without one. "
            "If your course asks for a PDF, print the notebook to a PDF file."
        )
        return None
