import random

import pytest
from copied_work_kit import ASSIGNMENT, honest_class

from autograder.model.cell import Cell
from autograder.similarity.answers import AnswerReader
from benchmarks.copied_work.disguises import disguised_code
from benchmarks.copied_work.labelled_class import CODE
from benchmarks.copied_work.rewrites import rename, reorder

READER = AnswerReader(ASSIGNMENT)


def structure(source):
    [answer] = READER.read([Cell("code", source)], {}).values()
    return set(answer.features["structure"][:, 0].tolist())


def test_names_comments_and_order_change_nothing():
    rng = random.Random(0)
    for answers in honest_class(15).values():
        for source in (answers[name] for name in CODE if "random_state" not in answers[name]):
            assert structure(disguised_code(source, (rename, reorder), rng)) == structure(source)


@pytest.mark.parametrize(
    "line",
    [
        "spare = np.zeros(3); more = spare + 1",
        "if False: a = a * 2",
        "print(a.shape)",
        "def unused(c): return c[1:] * 4",
        "'''Returns the share.'''",
    ],
)
def test_dead_lines_change_nothing(line):
    plain = "def accuracy(a, b):\n    {}\n    return np.mean(a == b)"
    assert structure(plain.format(line)) == structure(plain.format("pass")) != set()


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("a += b * 2", "a = 2.0 * b + a", True),
        ("a = a > b", "a = b < a", True),
        ("a = np.sum(a, axis=0, keepdims=True)", "a = np.sum(a, keepdims=True, axis=0)", True),
        ("a = np.sqrt(a)", "from numpy import sqrt as root; a = root(a)", True),
        ("a = a - 1", "a = 1 - a", False),
        ("a = np.sqrt(a)", "a = np.exp(a)", False),
        ("a = a[:3]", "a = a[3:]", False),
    ],
)
def test_spellings(one, other, same):
    plain = "def accuracy(a, b):\n    {}\n    return a"
    assert (structure(plain.format(one)) == structure(plain.format(other))) == same
