"""A notebook as a PDF, by Otter's exporter."""

import tempfile
import warnings
from pathlib import Path
from typing import Literal

Exporter = Literal["html", "latex"]


def export_pdf(name: str, notebook: bytes, via: Exporter, filtered: bool) -> bytes:
    """The PDF. With `filtered`, it has only the manually marked questions, each on its own page."""
    from otter.export import export_notebook

    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        source = Path(scratch, name)
        source.write_bytes(notebook)
        pdf = export_notebook(
            str(source), exporter_type=via, filtering=filtered, pagebreaks=filtered
        )
        return Path(pdf).read_bytes()
