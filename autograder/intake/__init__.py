"""Files as students hand them in, read and matched against the handout."""

from autograder.intake.archives import read_folder, read_zip
from autograder.intake.code import parse
from autograder.intake.discovery import find_submissions
from autograder.intake.extensions import read_extensions
from autograder.intake.helpers import read_with_helpers
from autograder.intake.matching import match_cells
from autograder.intake.notebooks import read_notebook
from autograder.intake.parcels import Parcel
from autograder.intake.roster import BLACKBOARD_COLUMN, ClassTable, read_class_table, read_roster
from autograder.intake.submissions import read_submission
from autograder.intake.tables import Row

__all__ = [
    "BLACKBOARD_COLUMN",
    "ClassTable",
    "Parcel",
    "Row",
    "find_submissions",
    "match_cells",
    "parse",
    "read_class_table",
    "read_extensions",
    "read_folder",
    "read_notebook",
    "read_roster",
    "read_submission",
    "read_with_helpers",
    "read_zip",
]
