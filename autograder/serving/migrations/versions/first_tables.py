"""The first tables. Times are in ISO 8601, unless their column is REAL: seconds since 1970."""

from alembic import op

revision = "1"
down_revision = None

TABLES = (
    "CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT)",
    "CREATE TABLE people (id TEXT PRIMARY KEY, member BLOB)",
    "CREATE TABLE tokens (hash TEXT PRIMARY KEY, person TEXT, kind TEXT, expires REAL)",
    "CREATE INDEX tokens_by_person ON tokens (person, kind)",
    "CREATE TABLE releases (name TEXT PRIMARY KEY, digest TEXT, published INTEGER, moves BLOB)",
    "CREATE TABLE release_files (name TEXT PRIMARY KEY, handout BLOB, test_files BLOB)",
    # `public` is what its student is shown, and `version` its id in the assignment's gradebook.
    """CREATE TABLE attempts (
        id TEXT PRIMARY KEY, assignment TEXT, student TEXT, number INTEGER, arrived REAL,
        file_name TEXT, size INTEGER, version INTEGER, done INTEGER, public BLOB
    )""",
    "CREATE INDEX attempts_by_student ON attempts (student, assignment)",
    "CREATE INDEX attempts_to_grade ON attempts (assignment) WHERE NOT done",
    # An attempt's file, until the gradebook has it.
    "CREATE TABLE inbox (attempt TEXT PRIMARY KEY, content BLOB)",
    "CREATE TABLE hints (assignment TEXT, student TEXT, attempt TEXT, question TEXT, text TEXT)",
    """CREATE TABLE nicknames (
        assignment TEXT, student TEXT, nickname TEXT, PRIMARY KEY (assignment, student)
    )""",
    """CREATE TABLE regrades (
        id INTEGER PRIMARY KEY, assignment TEXT, student TEXT, question TEXT, reason TEXT,
        reply TEXT, replier TEXT
    )""",
    # The scores that the LMS has accepted.
    """CREATE TABLE sent_scores (
        assignment TEXT, student TEXT, score REAL, possible REAL, PRIMARY KEY (assignment, student)
    )""",
)


def upgrade() -> None:
    for statement in TABLES:
        op.execute(statement)
