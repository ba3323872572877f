import random

import pytest
from copied_work_kit import ASSIGNMENT, cells_of, honest_class

from autograder.similarity.answers import AnswerReader
from autograder.similarity.excerpts import side_by_side
from autograder.similarity.holders import index_class
from benchmarks.copied_work.disguises import HELD_OUT, TUNED, disguised
from benchmarks.copied_work.honest import WAYS

DISGUISES = TUNED | HELD_OUT


def matches(answers):
    """Those of the first two students, by question."""
    reader = AnswerReader(ASSIGNMENT)
    works = [reader.read(cells_of(own), {}) for own in answers.values()]
    return {
        part.name: side_by_side(part, works[0][part], works[1][part], views)
        for part, views in index_class(works).items()
    }


@pytest.mark.parametrize("seed", range(5))
def test_lines_are_marked_on_both_sides_or_on_neither(seed):
    for match in matches(honest_class(6, seed)).values():
        assert len({bool(side.rare_lines + side.common_lines) for side in (match.a, match.b)}) == 1


def test_lines_that_share_only_a_part_are_not_marked():
    answers = honest_class(12)
    opening = "def knn_predict(P, C):\n    return "
    answers["s00"]["knn"] = opening + "np.abs(P[:, None] - C).sum(2).argmin(1)"
    answers["s01"]["knn"] = opening + "np.linalg.norm(P[:, None] - C, axis=2).argmin(axis=1)"
    match = matches(answers)["knn"]
    assert 2 not in match.a.rare_lines + match.b.rare_lines


@pytest.mark.parametrize("name", DISGUISES)
def test_most_lines_of_a_disguised_answer_are_marked(name):
    answers = honest_class(6)
    answers["s00"]["logistic"] = original = WAYS["unique"]["logistic"][2].strip()
    answers["s01"] |= disguised({"logistic": original}, DISGUISES[name], random.Random(0))
    match = matches(answers)["logistic"]
    assert len(match.a.rare_lines + match.a.common_lines) > original.count("\n") / 2
    assert match.rare_lines
