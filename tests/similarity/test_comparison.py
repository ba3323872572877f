import io
import random
import zipfile
from dataclasses import replace
from itertools import combinations

import pytest
from copied_work_kit import ASSIGNMENT, honest_class, listed, notebook_with_output, store

from autograder import find_similar
from autograder.model.cell import Cell
from benchmarks.copied_work.disguises import TUNED, disguised
from benchmarks.copied_work.honest import WAYS
from benchmarks.copied_work.labelled_class import CODE, DISGUISE

PAIR = {("s00", "s01")}
ESSAY = (
    "Picture a map drawn with kilometres along one edge and inches along the other. Whoever lives "
    "closest is then settled by the silly choice of ruler, and insulin is our inches. Rescaling "
    "redraws the map so that a stride means the same in every direction. I measured the stride on "
    "the rows that I was allowed to see, and borrowed it for the strangers."
)


def copy(answers, to, questions=CODE, steps=DISGUISE):
    taken = {question: answers["s00"][question] for question in questions}
    answers[to] |= disguised(taken, steps, random.Random(to))


@pytest.mark.parametrize("size", [1, 2, 3, 8, 40])
def test_those_who_work_alone_are_not_listed(tmp_path, size):
    assert listed(tmp_path, honest_class(size)) == set()


@pytest.mark.parametrize("size", [2, 3, 8, 40])
def test_identical_notebooks_are_listed(tmp_path, size):
    answers = honest_class(size)
    assert listed(tmp_path, answers | {"s01": answers["s00"]}) == PAIR


@pytest.mark.parametrize("name", TUNED)
def test_disguised_code_is_listed(tmp_path, name):
    answers = honest_class(20)
    copy(answers, "s01", steps=TUNED[name])
    assert listed(tmp_path, answers) == PAIR


@pytest.mark.parametrize(("size", "ring"), [(3, 2), (8, 3), (30, 6)])
def test_every_pair_of_a_ring_is_listed(tmp_path, size, ring):
    answers = honest_class(size)
    members = list(answers)[:ring]
    for member in members[1:]:
        copy(answers, member)
    assert listed(tmp_path, answers) == set(combinations(members, 2))


@pytest.mark.parametrize("size", [3, 30])
def test_one_long_answer_is_enough(tmp_path, size):
    answers = honest_class(size)
    answers["s00"]["logistic"] = WAYS["unique"]["logistic"][2]
    copy(answers, "s01", ["logistic"])
    [pair] = find_similar(store(tmp_path, answers))
    assert {(pair.student_a, pair.student_b)} == PAIR
    assert "logistic" in pair.alike_in


@pytest.mark.parametrize("size", [3, 30])
def test_one_reworded_text_is_enough(tmp_path, size):
    answers = honest_class(size)
    answers["s00"]["why_scale"] = ESSAY
    copy(answers, "s01", ["why_scale"])
    assert listed(tmp_path, answers) == PAIR


@pytest.mark.parametrize(("size", "usual"), [(3, 3), (5, 3), (30, 12), (30, 26)])
def test_the_usual_answer_is_never_listed(tmp_path, size, usual):
    answers = honest_class(size)
    answers |= dict.fromkeys(list(answers)[-usual:], answers[f"s{size - 1:02}"])
    assert listed(tmp_path, answers) == set()


def test_a_copy_shows_in_a_class_that_gives_the_usual_answer(tmp_path):
    answers = honest_class(30)
    answers |= dict.fromkeys(list(answers)[3:], answers["s29"])
    copy(answers, "s01")
    assert listed(tmp_path, answers) == PAIR


def test_a_rare_short_answer_is_not_enough(tmp_path):
    answers = honest_class(12)
    for student in ("s00", "s01"):
        answers[student]["accuracy"] = "def accuracy(a, b):\n    return 1 - abs(a - b).mean()"
        answers[student]["choose_k"] = "Sorry, ran out of time."
    assert listed(tmp_path, answers) == set()


def test_the_handouts_code_and_text_do_not_count(tmp_path):
    starter = {"logistic": WAYS["unique"]["logistic"][2], "why_scale": ESSAY}
    given = (Cell("code", starter["logistic"]), Cell("markdown", ESSAY, role="given"))
    assignment = replace(ASSIGNMENT, handout=ASSIGNMENT.handout + given)
    answers = honest_class(8) | {"s00": starter, "s01": starter}
    assert listed(tmp_path / "given", answers, assignment=assignment) == set()
    assert listed(tmp_path / "own", answers) == PAIR


def test_a_bundle_without_a_handout_learns_the_given_code_from_the_class(tmp_path):
    bare = replace(ASSIGNMENT, handout=(), solution=())
    answers = {s: own | {"": WAYS["unique"]["knn"][0]} for s, own in honest_class(8).items()}
    copy(answers, "s01")
    assert listed(tmp_path, answers, assignment=bare) == PAIR


def test_saved_outputs_count_unless_the_code_gives_them(tmp_path):
    def log(seed):
        rng = random.Random(seed)
        return "\n".join(f"epoch {n}: loss {rng.random()}" for n in range(8))

    answers = honest_class(8)
    logs = {student: log(max(student, "s01")) for student in answers}
    files = {student: notebook_with_output(text) for student, text in logs.items()}
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.writestr("hw.ipynb", files["s01"]["hw.ipynb"])
    files["s01"] = {"export.zip": zipped.getvalue()}
    [pair] = find_similar(store(tmp_path / "unseeded", answers, files=files))
    assert {(pair.student_a, pair.student_b)} == PAIR
    assert "saved outputs" in pair.alike_in
    assert listed(tmp_path / "same-seed", answers, files=files, printed=logs) == set()


def test_a_module_that_students_write_counts(tmp_path):
    assignment = replace(ASSIGNMENT, student_files=("model.py",))
    code = {s: "\n".join(own[name] for name in CODE) for s, own in honest_class(8).items()}
    files = {s: {"work/model.py": code[max(s, "s01")].encode()} for s in code}
    answers = {student: {"": "import model"} for student in code}
    [pair] = find_similar(store(tmp_path, answers, assignment, files))
    assert (pair.student_a, pair.student_b, pair.alike_in) == ("s00", "s01", ("model.py",))


def test_broken_and_odd_work_is_compared_too(tmp_path):
    answers = honest_class(8)
    copy(answers, "s01")
    answers["s01"] = {name: f"%time 1\n{text}\nif (" for name, text in answers["s01"].items()}
    answers["s02"] = {"knn": "x = " + "1 + " * 900 + "1", "logistic": "x = [" + "1," * 10**5 + "]"}
    answers["s03"] = {"knn": "\0", "split": "x = 0x" + "f" * 9000, "why_scale": "?"}
    answers["s04"] = {}
    files = {"s05": {"a.zip": b"PK", "b.ipynb": b'{"cells": [{"outputs": 3}]}', "c": b"\xff"}}
    assert listed(tmp_path, answers, files=files) == PAIR


@pytest.mark.parametrize("size", [3, 8])
def test_a_group_is_one_submission(tmp_path, size):
    answers = honest_class(size)
    group = list(answers)[:3]
    answers |= dict.fromkeys(group, answers["s00"])
    assert listed(tmp_path, answers, paths=dict.fromkeys(group, "submission_1/hw.ipynb")) == set()


def test_a_copy_from_a_large_group_is_listed_once_and_its_page_names_the_members(tmp_path):
    answers = honest_class(9)
    group = ["s00", *list(answers)[4:]]
    answers |= dict.fromkeys([*group, "s01"], answers["s00"])
    paths = dict.fromkeys(group, "submission_1/hw.ipynb") | {"s01": "submission_2/hw.ipynb"}
    [pair] = find_similar(store(tmp_path, answers, paths=paths))
    assert {(pair.student_a, pair.student_b)} == PAIR
    page = (tmp_path / pair.page).read_text()
    assert "s00 handed this in together with s04, s05, s06, s07, s08." in page
    assert "among 4 submissions" in page
