import re
from dataclasses import replace
from pathlib import Path

import pytest
from sample_results import ASSIGNMENT, graded
from stored_class import stored_class

from autograder.cli.review_command import command
from autograder.gradebook import Mark

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "marking.md").read_text(encoding="utf-8")


def rows(header):
    table = PAGE[PAGE.index(f"| {header} |") :].split("\n\n")[0]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]


@pytest.mark.parametrize("row", rows("The tests gave"), ids=lambda row: row[-1])
def test_the_table_of_scores_is_right(tmp_path, row):
    automatic, typed = (float(cell) if cell else None for cell in row[:2])
    result = graded("student-01")
    result = replace(result, questions=(replace(result.questions[1], score=automatic),))
    with stored_class(tmp_path, ASSIGNMENT, [result]) as book:
        ids = [
            book.add_comment("why", f"text {n}", float(p)).id
            for n, p in enumerate(row[2].split(","))
            if p
        ]
        saved = book.set_mark("student-01", "why", Mark(typed, "", tuple(ids)))
    assert saved.score == (float(row[3]) if row[3] else None)


def test_the_commands_parse():
    examples = re.findall(r"autograder review (graded[^`#\n]*)", PAGE)
    parsed = [command.make_context("review", example.split()).params for example in examples]
    assert [options["port"] for options in parsed] == [0, 8765]
