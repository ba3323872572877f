"""Brings a gradebook of an earlier format up to date, after making a backup of it."""

import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from msgspec import json

from autograder.gradebook.atomic_files import free_path, replacing
from autograder.gradebook.schema import FORMAT, SCHEMA

BACKUP = "gradebook-format-1.sqlite"

_TABLES_OF_1 = ("course", "entries", "results", "files", "marks", "comments", "baseline")
# Records are copied as they are, so a damaged one stops nothing here.
_FROM_1 = (
    "INSERT INTO changes VALUES (1, '', NULL, 'stored in format 1')",
    "INSERT INTO configs SELECT 1, 1, config_from_1(CAST(course AS BLOB)) FROM old_course",
    """INSERT INTO versions
        SELECT NULL, 1, student, json_extract(valid, '$.arrival'),
            coalesce(json_extract(valid, '$.inputs.files'), student), entry
        FROM (
            SELECT *, CASE WHEN json_valid(CAST(entry AS TEXT)) THEN CAST(entry AS TEXT) END valid
            FROM old_entries
        )""",
    "INSERT INTO choices SELECT NULL, 1, student, id FROM versions",
    "REPLACE INTO files SELECT digest, files FROM old_files JOIN versions USING (student)",
    "INSERT INTO results SELECT id, result FROM old_results JOIN versions USING (student)",
    """INSERT INTO marks
        SELECT NULL, 1, student, question, mark_from_1(CAST(mark AS BLOB)) FROM old_marks""",
    # A deleted comment's number is never used again, since a dropped student's mark may hold it.
    """INSERT INTO comments
        SELECT NULL, 1, seq, '', NULL, 0 FROM sqlite_sequence WHERE name = 'old_comments'""",
    "INSERT INTO comments SELECT NULL, 1, id, question, text, points FROM old_comments",
    """INSERT INTO starts SELECT NULL, 1, question, CASE WHEN min(points) < 0 THEN 'full'
        ELSE 'zero' END, 0 FROM old_comments WHERE points != 0 GROUP BY question""",
    "INSERT INTO baseline SELECT * FROM old_baseline",
    """INSERT INTO made (path) SELECT 'report.html'
        UNION SELECT 'results/' || student || '.json' FROM versions
        UNION SELECT 'feedback/' || student || '.html' FROM versions""",
)


def migrate(database: sqlite3.Connection) -> None:
    """Turn format 1 into today's. The caller holds a transaction, so it happens whole or not."""
    database.create_function("config_from_1", 1, _config_from_1)
    awards = dict(database.execute("SELECT id, points > 0 FROM comments"))
    database.create_function("mark_from_1", 1, lambda stored: _mark_from_1(stored, awards))
    for table in _TABLES_OF_1:
        database.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    for statement in (*SCHEMA, *_FROM_1):
        database.execute(statement)
    for table in _TABLES_OF_1:
        database.execute(f"DROP TABLE old_{table}")
    database.execute(f"PRAGMA user_version = {FORMAT}")


def back_up(path: Path) -> None:
    """Copy the database to a new file beside it. The caller keeps writers away."""
    with replacing(free_path(path.with_name(BACKUP))) as partial:
        partial.write_bytes(b"")
        shutil.copymode(path, partial)
        with closing(sqlite3.connect(path)) as old, closing(sqlite3.connect(partial)) as copy:
            old.backup(copy)


def _mark_from_1(stored: bytes, awards: dict[int, bool]) -> bytes:
    """Record the mark's starting score, which format 1 worked out from its comments each time."""
    with suppress(ValueError, LookupError, TypeError):
        record = json.decode(stored)
        used = [awards[id] for id in record["mark"]["comment_ids"] if id in awards]
        if used and record["mark"]["points"] is None:
            return json.encode(record | {"start": "zero" if any(used) else "full"})
    return stored


def _config_from_1(stored: bytes) -> bytes:
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        config = json.decode(stored)
        config["given"] = _given_settings(config)
        return json.encode(config)
    return stored


def _given_settings(config: dict[str, Any]) -> list[dict[str, Any]]:
    """What must be remembered for the same settings to stay in force."""
    in_force, own = config["assignment"]["settings"], config["own_settings"]
    from_file = config["given_settings"] or {}
    given = []
    for table in ("limits", "late"):
        for key, value in (in_force[table] or {}).items():
            if value == (own[table] or {}).get(key):
                continue
            if value == (from_file.get(table) or {}).get(key):
                given.append({"name": f"{table}.{key}", "value": value, "source": "--settings"})
            elif key == "cell_seconds":
                given.append({"name": f"{table}.{key}", "value": value, "source": "--cell-timeout"})
    return given
