"""Comments add up from one starting score, and every change can be undone."""

import random

import pytest
from sample_results import ASSIGNMENT, graded
from stored_class import stored_class

from autograder.errors import InputError
from autograder.gradebook import Mark


@pytest.fixture
def book(tmp_path):
    with stored_class(tmp_path, ASSIGNMENT, map(graded, "abc")) as book:
        yield book


def give(book, student, *comments, **mark):
    return book.set_mark(
        student, "why", Mark(comment_ids=tuple(c.id for c in comments), **mark)
    ).score


def scores(book):
    return [standing.questions[1].score for standing in book.standings()]


def test_a_new_starting_score_moves_no_stored_score(book):
    vague, good = book.add_comment("why", "Vague", -1), book.add_comment("why", "Good", 0.5)
    assert give(book, "a", vague, good) == 2.5
    book.set_starting_score("why", "zero")
    assert (give(book, "a", vague, good, text="More"), give(book, "b", good)) == (2.5, 0.5)


def test_a_first_comment_that_is_deleted_no_longer_sets_the_start(book):
    book.delete_comment(book.add_comment("why", "Vague", 1).id)
    assert give(book, "a", book.add_comment("why", "Vague", -1)) == 2


def test_a_remark_scores_nothing_until_it_has_points_and_then_stays_a_mark(book):
    remark, vague = book.add_comment("why", "See me"), book.add_comment("why", "Vague", -1)
    assert (give(book, "a", remark, vague), give(book, "a", remark)) == (2, None)
    for points, score in [(-0.5, 2.5), (0, 3)]:
        book.edit_comment(remark.id, "See me", points)
        assert scores(book)[0] == score
    assert give(book, "a", remark, text="More") == 3


def test_an_undo_leaves_what_others_have_saved_since(book):
    with book.changing("kim") as change:
        vague = book.add_comment("why", "Vague", -1)
        for student in "ab":
            give(book, student, vague)
    give(book, "b", vague, points=2)
    assert book.undo(change.id).left == ("b",)
    assert scores(book) == [None, 1, None]
    with pytest.raises(InputError, match="changed since"):
        book.undo(change.id)


@pytest.mark.parametrize("seed", range(4))
def test_undoing_every_change_in_turn_retraces_the_scores(book, seed):
    rng, steps = random.Random(seed), []
    for number in range(30):
        comments, points = book.comments(), rng.choice([-1, -0.5, 0, 1])
        before = scores(book), comments, book.grades_path.read_text()
        with book.changing() as change:
            action = (
                rng.choice(["mark"] * 3 + ["add", "edit", "delete", "start"]) if comments else "add"
            )
            if action == "mark":
                some = rng.sample(comments, rng.randint(0, len(comments)))
                give(book, rng.choice("abc"), *some, points=rng.choice([None, None, 2]))
            elif action == "add":
                book.add_comment("why", str(number), points)
            elif action == "edit":
                book.edit_comment(rng.choice(comments).id, str(number), points)
            elif action == "delete":
                book.delete_comment(rng.choice(comments).id)
            else:
                book.set_starting_score("why", rng.choice(["full", "zero"]))
                assert scores(book) == before[0]
        book.write_missing_files()
        steps.append((change.id, before))
    for change, before in reversed(steps):
        book.undo(change)
        assert (scores(book), book.comments(), book.grades_path.read_text()) == before
