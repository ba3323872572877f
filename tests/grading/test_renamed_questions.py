"""A marked question's marks follow it through a rename, or `grade` asks."""

import json

import pytest
from click.testing import CliRunner
from source_kit import answered, markdown, question, write_source

from autograder.build import build_assignment
from autograder.cli import main
from autograder.engine import Engine
from autograder.errors import InputError
from autograder.gradebook import Gradebook, Mark
from autograder.grading import grade
from autograder.grading.renamed_questions import renamed_questions
from autograder.model.assignment import Assignment, Question
from autograder.model.cell import Cell

WHY, HOW, NEW = "Why hold rows out?", "How many folds?", "What is bias?"


def written(**wording):
    cells = [
        Cell("markdown", f"Question {number}. {text}", question=name, role="given")
        for number, (name, text) in enumerate(wording.items(), 1)
    ]
    return Assignment("hw", tuple(Question(n, 3, manual=True) for n in wording), tuple(cells))


BEFORE = written(q1=WHY, q2=HOW)


@pytest.mark.parametrize(
    ("after", "told", "renamed"),
    [
        (written(q1=WHY, q2=NEW), {}, {}),
        (written(why=WHY, how=HOW), {}, {"q1": "why", "q2": "how"}),
        (written(q1=HOW, q2=WHY), {}, {"q1": "q2", "q2": "q1"}),
        (written(q1=NEW, q2=WHY, q3=HOW), {}, {"q1": "q2", "q2": "q3"}),
        (written(q1=HOW), {}, {"q1": "", "q2": "q1"}),
        (written(q1=WHY, other=NEW), {"q2": "other"}, {"q2": "other"}),
        (written(q1=WHY, other=NEW), {"q2": ""}, {"q2": ""}),
        (BEFORE, {"q1": "q2", "q2": "q1"}, {}),
    ],
)
def test_what_each_question_has_become(after, told, renamed):
    assert renamed_questions(BEFORE, after, {"q1", "q2"}, told) == renamed


@pytest.mark.parametrize(
    ("after", "told", "says"),
    [
        (written(q1=WHY, other=NEW), {}, "--rename 'q2=other' to say which, or --rename 'q2='"),
        (written(q1=WHY, other=NEW), {"q2": "typo"}, "no question named typo"),
        (written(q1=WHY, other=NEW), {"typo": "other"}, "no question was named typo"),
        (written(q1=WHY, q2=HOW, q3=NEW), {"q1": "q2"}, "leave the option out"),
    ],
)
def test_where_it_is_unclear_a_person_is_asked(after, told, says):
    with pytest.raises(InputError, match=says):
        renamed_questions(BEFORE, after, {"q2"}, told)


@pytest.fixture
def engine():
    with Engine(jobs=1) as started:
        yield started


def test_marks_and_their_history_follow_through_real_builds(tmp_path, engine):
    def build(**answers):
        settings = "manual: true\npoints: 3"
        cells = [c for n, a in answers.items() for c in question(n, markdown(a), [], settings)]
        return build_assignment(write_source(tmp_path, cells), tmp_path / "built", engine=engine)

    def scores():
        with Gradebook(out) as book:
            return {q.name: q.score for q in book.standing("a").questions}

    built, out, work = build(q1="To test.", q2="Five."), tmp_path / "out", tmp_path / "a.ipynb"
    work.write_text(json.dumps(answered(built.student / "hw.ipynb", q1="Mine.", q2="Ten.")))
    grade(built.bundle, work, out)
    with Gradebook(out) as book:
        book.set_mark("a", "q1", Mark(1))
        vague = book.add_comment("q2", "Vague.", -1)
        book.set_mark("a", "q2", Mark(comment_ids=(vague.id,)), author="sam")

    run = grade(build(q1="To test.", folds="Five.").bundle, work, out)
    assert (scores(), run.score_changes) == ({"q1": 1, "folds": 2}, ())
    assert run.notices == ("q2 is now named folds, and its marks have followed it.",)
    with Gradebook(out) as book:
        assert [record.change.author for record in book.history.marks("a", "folds")] == ["sam"]
        assert [comment.text for comment in book.comments("folds")] == ["Vague."]

    command = ["grade", str(build(q1="To test.", k="Any.").bundle), str(work), "--out", str(out)]
    assert "--rename 'folds=k'" in CliRunner().invoke(main, command).output
    assert scores() == {"q1": 1, "folds": 2}
    for _ in range(2):
        assert CliRunner().invoke(main, [*command, "--rename", "folds=k"]).exit_code == 0
        assert scores() == {"q1": 1, "k": 2}

    # The first question is removed, and the second takes its name.
    grade(build(q1="Any.").bundle, work, out, rename={"q1": ""})
    assert scores() == {"q1": 2}
