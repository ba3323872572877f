"""Learning management systems: their downloads and gradebooks, and other tables of people.

All that we know about one system is in its module under `systems`, behind `interface.Lms`.
"""

from autograder.lms.class_table import ClassTable
from autograder.lms.extensions import read_extensions
from autograder.lms.interface import Download, DownloadedFile
from autograder.lms.registry import all_systems, read_class_table, read_file_names, system_named
from autograder.lms.roster import Roster, read_roster
from autograder.lms.tables import Row

__all__ = [
    "ClassTable",
    "Download",
    "DownloadedFile",
    "Roster",
    "Row",
    "all_systems",
    "read_class_table",
    "read_extensions",
    "read_file_names",
    "read_roster",
    "system_named",
]
