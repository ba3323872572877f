"""`python -m autograder.gradescope prepare|grade ROOT`, as setup.sh and run_autograder call it."""

import sys
from pathlib import Path

from autograder.gradescope.container import grade, prepare

if __name__ == "__main__":
    _, step, root = sys.argv
    {"prepare": prepare, "grade": grade}[step](Path(root))
