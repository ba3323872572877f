"""Makes a gradebook with damaged records usable again, keeping every record that can be read."""

from collections.abc import Callable, Iterator
from typing import Any

from msgspec import json, msgpack, structs

from autograder.gradebook.book import Gradebook
from autograder.gradebook.records import ExtraTime, GradebookEntry, Inputs, StoredMark
from autograder.gradebook.score_changes import stored_baseline
from autograder.gradebook.store import DamagedRecordError
from autograder.model.people import Upload
from autograder.model.settings import Limits

LOST_FILES = "Its stored files were damaged. Grade the original again."


def repair(book: Gradebook) -> list[str]:
    """Replace what is damaged, and return a line on each loss. Everyone must then be regraded."""
    with book.locked():
        if _fails(stored_baseline, book):
            book.store.run("DELETE FROM baseline")
        losses = [
            *_configs(book),
            *_versions(book),
            *_marks(book),
            *_comments(book),
            *_extra_time(book),
            *_changes(book),
        ]
        if losses:
            # The made files may be the last copy of what was lost. Unlisted, they are set aside.
            book.store.run("DELETE FROM made")
    return losses


def _configs(book: Gradebook) -> Iterator[str]:
    if _fails(book.stored_config):
        # An earlier one may have other questions, so none is in force until the run sets its own.
        with book.changing(note="repair") as change:
            book.store.add("configs", change.id, json.encode(None))
        yield (
            "The stored settings, roster and extensions were damaged. Give --settings, --roster "
            "and --extensions again."
        )


def _versions(book: Gradebook) -> Iterator[str]:
    run, decode = book.store.run, book.store.decode
    for id, student, upload, key, entry in run(
        "SELECT id, student, upload, digest, entry FROM versions"
    ):
        whole = not _fails(decode, entry, GradebookEntry, "")
        if whole:
            arrival = decode(entry, GradebookEntry, "").upload
        elif not _fails(decode, upload, Upload, ""):
            arrival = decode(upload, Upload, "")
        else:
            arrival = Upload("", student)
            yield f"The record of where and when {student} handed in was damaged."
        if _fails(decode, upload, Upload, ""):
            run("UPDATE versions SET upload = ? WHERE id = ?", json.encode(arrival), id)
        if _fails(book.files, student, id):
            # Under another digest, so that the original is stored afresh if it comes again.
            run("DELETE FROM files WHERE digest = ?", key)
            run("REPLACE INTO files VALUES ('lost', ?)", msgpack.encode({}))
            run("UPDATE versions SET digest = 'lost' WHERE id = ?", id)
            arrival, whole = structs.replace(arrival, problem=LOST_FILES), False
            yield f"The stored files of {student} were damaged. Only the original can be graded."
        if entry is not None and not whole:
            inputs = Inputs(key, "", Limits(), "")
            blank = GradebookEntry(student, arrival, inputs, "not_graded", "", {}, ())
            run("UPDATE versions SET entry = ? WHERE id = ?", json.encode(blank), id)


def _marks(book: Gradebook) -> Iterator[str]:
    for id, *row in book.store.run("SELECT id, student, question, mark FROM marks"):
        if _fails(book.history.mark_from, *row):
            book.store.run("UPDATE marks SET mark = ? WHERE id = ?", json.encode(StoredMark()), id)
            yield f"A mark of {row[0]} for {row[1]} was damaged and is cleared. Check that answer."


def _comments(book: Gradebook) -> Iterator[str]:
    sql = "SELECT id, comment, question, text, points FROM comments WHERE text NOT NULL"
    for id, *row in book.store.run(sql):
        if _fails(book.history.comment_from, *row):
            book.store.run(
                "UPDATE comments SET text = 'Damaged comment', points = 0 WHERE id = ?", id
            )
            yield f"A comment on {row[1]} was damaged. Give it its text and points again."


def _extra_time(book: Gradebook) -> Iterator[str]:
    for id, student, extra in book.store.run("SELECT id, student, extra FROM extra_time"):
        if _fails(book.store.decode, extra, ExtraTime, ""):
            sql = "UPDATE extra_time SET extra = ? WHERE id = ?"
            book.store.run(sql, json.encode(ExtraTime()), id)
            yield f"The extra time of {student} was damaged and is cleared. Grant it again."


def _changes(book: Gradebook) -> Iterator[str]:
    for row in book.store.run("SELECT * FROM changes"):
        if _fails(book.history.change_from, *row):
            book.store.run("REPLACE INTO changes VALUES (?, '', NULL, 'damaged')", row[0])
            yield f"The author and time of change {row[0]} were damaged."


def _fails(read: Callable[..., object], *arguments: Any) -> bool:
    try:
        read(*arguments)
    except DamagedRecordError:
        return True
    return False
