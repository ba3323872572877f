"""Excel workbooks: their cells as text, and a copy with one column filled."""

import io
import warnings
import zipfile
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autograder.errors import InputError

if TYPE_CHECKING:
    from openpyxl import Workbook

UNPACKED_LIMIT_MB = 200


def read_sheets(path: Path, data: bytes) -> dict[str, list[tuple[str, ...]]]:
    """The rows of each visible sheet, by its title. A formula gives its last value."""
    sheets = {}
    try:
        for sheet in _open(path, data, values_only=True).worksheets:
            if sheet.sheet_state == "visible":
                # The stated size is often wrong, by a million rows either way.
                sheet.reset_dimensions()
                sheets[sheet.title] = [tuple(map(_text, row)) for row in sheet.iter_rows()]
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise InputError(
            f"{path} can't be read as an Excel workbook ({error}). Save it as .xlsx or CSV."
        ) from error
    return sheets


def filled_workbook(path: Path, sheet: str, column: int, values: Mapping[int, str]) -> bytes:
    """The workbook with numbers put in one column (from 0), by row (from 1)."""
    book = _open(path, path.read_bytes(), values_only=False)
    for row, value in values.items():
        book[sheet].cell(row, column + 1, float(value.replace(",", ".")))
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def _open(path: Path, data: bytes, *, values_only: bool) -> "Workbook":
    from openpyxl import load_workbook

    members = zipfile.ZipFile(io.BytesIO(data)).infolist()
    if sum(member.file_size for member in members) > UNPACKED_LIMIT_MB * 1024 * 1024:
        raise InputError(
            f"{path} unpacks to more than the limit of {UNPACKED_LIMIT_MB} MB. "
            "Save the class's sheet alone."
        )
    with warnings.catch_warnings(action="ignore"):
        return load_workbook(io.BytesIO(data), read_only=values_only, data_only=values_only)


def _text(cell: Any) -> str:
    value, shown_as = cell.value, cell.number_format or ""
    if isinstance(value, datetime):
        # Excel stores a date alone as its midnight, but here it stands for the whole day.
        is_date = value.time() == datetime.min.time() and "h" not in shown_as.lower()
        return str(value.date() if is_date else value.replace(microsecond=0))
    if isinstance(value, int) and set(shown_as) == {"0"}:
        return str(value).zfill(len(shown_as))
    return "" if value is None else str(value).strip()
