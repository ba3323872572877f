"""Otter at its fastest: `python otter_pool.py AUTOGRADER.zip NOTEBOOK...` prints the totals."""

import json
import os
import sys
from concurrent.futures import ProcessPoolExecutor

from otter.api import grade_submission


def total(notebook: str) -> float:
    return float(grade_submission(notebook, sys.argv[1], quiet=True).total)


if __name__ == "__main__":
    # With a notebook on every core, threads within each would only get in each other's way.
    os.environ["OMP_NUM_THREADS"] = "1"
    with ProcessPoolExecutor() as pool:
        print(json.dumps(list(pool.map(total, sys.argv[2:]))))
