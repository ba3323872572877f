"""The database's tables.

What a person did is only ever added: each row names the change that added it, and a view shows the
latest rows. Only what can be made again is replaced, such as a version's result.
"""

FORMAT = 2

SCHEMA = (
    # One action by one person. `time` is in ISO 8601, and NULL for what format 1 stored.
    "CREATE TABLE changes (id INTEGER PRIMARY KEY, author TEXT, time TEXT, note TEXT)",
    "CREATE TABLE configs (id INTEGER PRIMARY KEY, change INTEGER, config BLOB)",
    # Everything handed in. `entry` is NULL until it is graded.
    """CREATE TABLE versions (
        id INTEGER PRIMARY KEY, change INTEGER, student TEXT, upload BLOB, digest TEXT, entry BLOB
    )""",
    "CREATE INDEX versions_by_student ON versions (student)",
    "CREATE TABLE files (digest TEXT PRIMARY KEY, files BLOB)",
    "CREATE TABLE results (version INTEGER PRIMARY KEY, result BLOB)",
    # Which version counts for a student. NULL drops them.
    "CREATE TABLE choices (id INTEGER PRIMARY KEY, change INTEGER, student TEXT, version INTEGER)",
    "CREATE INDEX choices_by_student ON choices (student)",
    """CREATE VIEW counted AS SELECT student, version FROM choices AS c
        WHERE id = (SELECT max(id) FROM choices WHERE student = c.student) AND version NOT NULL""",
    """CREATE TABLE marks (
        id INTEGER PRIMARY KEY, change INTEGER, student TEXT, question TEXT, mark BLOB
    )""",
    "CREATE INDEX marks_by_answer ON marks (student, question)",
    "CREATE INDEX marks_by_change ON marks (change)",
    """CREATE VIEW current_marks AS SELECT student, question, mark FROM marks AS m
        WHERE id = (SELECT max(id) FROM marks WHERE student = m.student AND question = m.question)
    """,
    # A NULL `text` deletes the comment.
    """CREATE TABLE comments (
        id INTEGER PRIMARY KEY, change INTEGER, comment INTEGER, question TEXT, text TEXT,
        points REAL
    )""",
    """CREATE VIEW current_comments AS SELECT comment, question, text, points FROM comments
        WHERE id IN (SELECT max(id) FROM comments GROUP BY comment) AND text NOT NULL""",
    # Each question's starting score, "full" or "zero": `chosen` by a person, or by a comment.
    """CREATE TABLE starts (
        id INTEGER PRIMARY KEY, change INTEGER, question TEXT, start TEXT, chosen INTEGER
    )""",
    # A student's own due date and slip days, from a course's server. The latest row stands.
    "CREATE TABLE extra_time (id INTEGER PRIMARY KEY, change INTEGER, student TEXT, extra BLOB)",
    # The answer that each marker's tab has open, until a time in seconds since 1970.
    """CREATE TABLE claims (
        tab TEXT PRIMARY KEY, marker TEXT, question TEXT, student TEXT, until REAL
    )""",
    # The scores before a run of `grade` that has not finished.
    "CREATE TABLE baseline (id INTEGER PRIMARY KEY CHECK (id = 1), scores BLOB)",
    # The files that were made from all this. Those that format 1 made have no digest.
    "CREATE TABLE made (path TEXT PRIMARY KEY, digest TEXT, size INTEGER, modified INTEGER)",
)
