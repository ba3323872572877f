"""The page of one student's answers to all the questions, and the files that they handed in."""

import io
import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from flask import Response, request, send_file

from autograder.errors import InputError
from autograder.gradebook import Gradebook
from autograder.report import sections_of
from autograder.web.answers import student_at
from autograder.web.context import context
from autograder.web.views import render

PREVIEW_BYTES = 20_000


@dataclass(frozen=True)
class HandedInFile:
    """One file as it was handed in."""

    name: str
    # For blind marking, since a file's own name often holds the student's.
    blind_name: str
    data: bytes

    @property
    def preview(self) -> str:
        """The start of the file, or "" if it is not text."""
        start = self.data[:PREVIEW_BYTES]
        return "" if b"\0" in start else start.decode(errors="replace")


def files_of(book: Gradebook, student: str) -> list[HandedInFile]:
    return [
        HandedInFile(name, f"file-{number}{extension[0] if extension else ''}", data)
        for number, (name, data) in enumerate(sorted(book.files(student).items()), 1)
        for extension in [re.search(r"\.[A-Za-z0-9]{1,5}$", name)]
    ]


def student() -> str:
    book, key = context().book, request.args["at"]
    who = student_at(book, key)
    standing = book.standing(who)
    return render(
        "student.html",
        key=key,
        found=request.args.get("found"),
        standing=standing,
        sections=sections_of(standing, book.result(who)),
        last_changes={record.question: record.change for record in book.history.marks(who)},
        files=files_of(book, who),
    )


def file() -> Response:
    book = context().book
    for handed_in in files_of(book, student_at(book, request.args["at"])):
        if handed_in.blind_name == request.args["file"]:
            own_name = re.sub(r"[\x00-\x1f]", "", PurePosixPath(handed_in.name).name)
            name = own_name if "names" in request.args else handed_in.blind_name
            # Never shown by the browser, whatever it holds.
            data, kind = io.BytesIO(handed_in.data), "application/octet-stream"
            return send_file(data, kind, as_attachment=True, download_name=name)
    raise InputError("That file is not in this submission.")
