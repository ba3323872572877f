"""Files as students hand them in, read and matched against the handout."""

from autograder.intake.archives import read_folder, read_zip
from autograder.intake.matching import match_cells
from autograder.intake.notebooks import read_notebook
from autograder.intake.submissions import read_submission

__all__ = ["match_cells", "read_folder", "read_notebook", "read_submission", "read_zip"]
