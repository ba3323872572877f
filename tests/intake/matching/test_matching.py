import random
from dataclasses import replace

import pytest
from handed_in import (
    ANSWERS,
    ASSIGNMENT,
    HANDOUT,
    RIGHT,
    SETUP,
    WRITTEN,
    blank,
    cell,
    passing,
    position,
    read,
    solved,
    without,
    without_ids,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.intake import match_cells

ALL = set(RIGHT)
OTTER_ZIP = replace(ASSIGNMENT, handout=())
with_and_without_ids = pytest.mark.parametrize("saved", [list, without_ids])


def edited(cells, id, /, **fields):
    return [c | fields if c.get("id") == id else c for c in cells]


def inserted(cells, after, *new):
    at = position(cells, after) + 1
    return [*cells[:at], *new, *cells[at:]]


def moved(cells, id, after):
    return inserted(without(cells, id), after, cells[position(cells, id)])


def test_the_handout_matches_itself():
    assert match_cells(HANDOUT, ASSIGNMENT) == HANDOUT


def test_the_untouched_handout_is_readable_and_earns_nothing():
    submission = read(blank())
    assert passing(submission) == set()
    assert submission.notes == ()


@with_and_without_ids
def test_solved_cells_get_the_handouts_questions_roles_and_tests(saved):
    cells = read(saved(solved())).cells
    described = [(c.question, c.role, c.tests_after) for c in cells]
    assert described == [(c.question, c.role, c.tests_after) for c in HANDOUT]


CHANGES = {
    "no checks": lambda c: without(c, "-check", "init"),
    "no prompts": lambda c: without(c, "-prompt", "title"),
    "answers alone": lambda c: [x for x in c if x["id"].endswith("-answer")],
    "split answer": lambda c: inserted(
        edited(c, "largest-answer", source="result = max(values)"),
        "largest-answer",
        cell("position = values.index(result)"),
    ),
    "corrected below the check": lambda c: inserted(
        edited(c, "total-answer", source="result = 0"), "total-check", cell(ANSWERS["total"])
    ),
    "scratch above an answer": lambda c: inserted(c, "largest-prompt", cell("result = None")),
    "check copied to the end": lambda c: [*c, c[position(c, "total-check")]],
    "check moved to the end": lambda c: [*moved(c, "total-check", "why-answer"), cell("x = 1")],
    "check moved to the top": lambda c: moved(c, "scaled-check", "setup"),
    "answer moved below its check": lambda c: moved(c, "total-answer", "total-check"),
    "questions swapped": lambda c: [*c[:3], *c[6:9], *c[3:6], *c[9:]],
    "id duplicated by a copy": lambda c: edited(c, "largest-answer", id="total-answer"),
    "answer merged with its check": lambda c: edited(
        without(c, "total-check"),
        "total-answer",
        source=ANSWERS["total"] + '\n\ngrader.check("total")',
    ),
    "answered above the blank": lambda c: inserted(
        edited(c, "total-answer", source=blank()[position(blank(), "total-answer")]["source"]),
        "total-prompt",
        cell(ANSWERS["total"]),
    ),
    "answered above an edited blank": lambda c: inserted(
        edited(c, "total-answer", source="result = ...\nprint(result)"),
        "total-prompt",
        cell(ANSWERS["total"]),
    ),
    "function above the blank": lambda c: inserted(
        edited(c, "scaled-answer", source=blank()[position(blank(), "scaled-answer")]["source"]),
        "scaled-prompt",
        cell(ANSWERS["scaled"]),
    ),
    "all in one cell": lambda c: [
        cell("\n".join(f"{code}\ngrader.check({name!r})" for name, code in ANSWERS.items()))
    ],
    "prompt annotated": lambda c: edited(
        c, "largest-prompt", source="## Question 2 (done)\n\nFind the largest one."
    ),
    "ids shifted by a tool": lambda c: [
        x | {"id": c[(i + 3) % len(c)]["id"]} for i, x in enumerate(c)
    ],
    "tests named in metadata": lambda c: edited(
        c, "scaled-answer", metadata={"otter": {"tests": ["total"]}}
    ),
}


@with_and_without_ids
@pytest.mark.parametrize("change", CHANGES)
def test_right_answers_survive(change, saved):
    assert passing(read(saved(CHANGES[change](solved())))) == ALL


def test_colab_keeps_ids_in_metadata():
    cells = [cell(c["source"], c["cell_type"], metadata={"id": c["id"]}) for c in solved()]
    assert [c.id for c in read(cells).cells] == [c.id for c in HANDOUT]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.integers())
def test_any_mix_of_lost_and_added_cells_keeps_every_right_answer(seed):
    rng, cells = random.Random(seed), []
    for original in solved():
        is_answer = original["id"].endswith("-answer")
        for _ in range(rng.randint(1 if is_answer else 0, 2)):
            cells += rng.choice([list, without_ids])([original])
        cells += rng.choice([[], [], [cell("x = (")], [cell("Hm", "markdown")]])
    submission = read(cells)
    assert passing(submission) == ALL
    assert [c.number for c in submission.cells if c.number] == list(range(1, len(cells) + 1))
    given_texts = {c.source for c in HANDOUT if c.role == "given"}
    assert all(c.source in given_texts for c in submission.cells if c.role == "given")


@with_and_without_ids
def test_a_later_question_does_not_answer_an_earlier_one(saved):
    cells = edited(solved(), "total-answer", source="result = ...")
    cells = edited(cells, "largest-answer", source="result = 12")
    assert passing(read(saved(cells))) == {"scaled"}


@with_and_without_ids
@pytest.mark.parametrize("lost", ["why-prompt", "nothing"])
def test_a_written_answer_keeps_its_question(saved, lost):
    last = read(saved(without(solved(), lost))).cells[-1]
    assert (last.source, last.question, last.role) == (WRITTEN, "why", "answer")


def test_an_answer_typed_into_the_prompt_is_the_students():
    text = f"## Question 4\n\nWhy do we prefer the mean?\n\n{WRITTEN}"
    last = read(without_ids(edited(solved(), "why-prompt", source=text)[:-1])).cells[-1]
    assert (last.question, last.role) == ("why", "answer")


@with_and_without_ids
@pytest.mark.parametrize(
    "change",
    [
        lambda c: without(c, "setup"),
        lambda c: edited(c, "setup", source=""),
        lambda c: edited(c, "setup", source="# values = [3, 4, 5]"),
        lambda c: edited(c, "setup", cell_type="markdown"),
    ],
)
def test_a_lost_set_up_cell_is_put_back_with_a_note(change, saved):
    submission = read(saved(change(solved())))
    assert passing(submission) == ALL
    assert [(c.source, c.role) for c in submission.cells if not c.number] == [(SETUP, "given")]
    assert any("`import math` was missing" in note for note in submission.notes)


@with_and_without_ids
@pytest.mark.parametrize("own", ["numbers = [3, 4, 5]", "import math as m\nfactor = 2"])
def test_a_rewritten_given_cell_is_not_called_missing(own, saved):
    submission = read(saved(edited(solved(), "setup", source=own)))
    assert passing(submission) == ALL
    assert submission.notes == (
        "Cell 3 has your own code in place of the given code that begins `import math`. "
        "Both were run.",
    )


@with_and_without_ids
def test_an_answer_next_to_a_deleted_cell_is_not_taken_for_its_new_version(saved):
    assert read(saved(without(solved(), "offset"))).notes == (
        "The given code that begins `offset = 10` was missing, so it was put back.",
    )


@with_and_without_ids
@pytest.mark.parametrize(
    "own",
    [
        [SETUP + "\nimport os"],
        ["import math", "values = [3, 4, 5]\nscale = 2"],
        ["import math; values = list(range(3, 6)); scale = 1 + 1"],
    ],
)
def test_the_students_own_set_up_is_not_doubled(own, saved):
    cells = inserted(edited(solved(), "setup", source=own[0]), "setup", *map(cell, own[1:]))
    submission = read(saved(cells))
    assert passing(submission) == ALL
    assert submission.notes == ()
    assert not any(c.role == "given" and "scale =" in c.source for c in submission.cells)


@pytest.mark.parametrize("after", ["title", "init", "total-prompt"])
def test_a_restored_cell_does_not_clobber_the_students_value(after):
    cells = inserted(without(solved(), "setup"), after, cell("values = [12]"))
    assert passing(read(cells)) == {"total", "scaled"}


@pytest.mark.parametrize(
    "metadata",
    [{"tags": ["otter_ignore"]}, {"tags": ["skip-execution"]}, {"otter": {"ignore": True}}],
)
@pytest.mark.parametrize("assignment", [ASSIGNMENT, OTTER_ZIP])
def test_a_tagged_cell_is_skipped(metadata, assignment):
    cells = inserted(solved(), "total-answer", cell("result = 0", metadata=metadata))
    submission = read(cells, assignment)
    assert passing(submission) == ALL
    assert submission.notes == ("Cell 6 is tagged to be skipped, so it was not run.",)


def test_a_given_cell_runs_even_if_the_student_tags_it():
    assert passing(read(edited(solved(), "setup", metadata={"tags": ["otter_ignore"]}))) == ALL


def test_a_cell_that_the_instructor_skips_stays_skipped_without_its_tag():
    slow = replace(HANDOUT[2], id="slow", source="values = None", role="check")
    assignment = replace(ASSIGNMENT, handout=(*HANDOUT[:3], slow, *HANDOUT[3:]))
    assert passing(read(inserted(solved(), "setup", cell(slow.source)), assignment)) == ALL


def test_an_answer_turned_into_text_is_explained():
    submission = read(edited(solved(), "total-answer", cell_type="markdown"))
    assert submission.notes == ("Cell 5 was changed from code to text, so it was not run.",)


def test_checks_that_passed_when_saved():
    def shown(text):
        return [{"output_type": "execute_result", "data": {"text/plain": [text]}}]

    cells = edited(solved(), "total-check", outputs=shown("total results: All test cases passed!"))
    cells = edited(cells, "largest-check", outputs=shown("largest results:\n    Wrong."))
    cells.append(
        cell("grader.check_all()", outputs=shown("scaled results: All test cases passed!"))
    )
    assert read(cells).passed_when_saved == {"total", "scaled"}


class TestWithOttersZip:
    def test_a_question_is_tested_at_its_check(self):
        assert passing(read(solved(), OTTER_ZIP)) == ALL

    def test_the_last_check_counts(self):
        cells = [*solved(), cell('grader.check("total")')]
        assert passing(read(cells, OTTER_ZIP)) == ALL - {"total"}

    @pytest.mark.parametrize("source", ['# grader.check("total")', "grader.check_all()"])
    def test_without_a_check_it_is_tested_at_the_end(self, source):
        cells = edited(solved(), "total-check", source=source)
        assert passing(read(cells, OTTER_ZIP)) == ALL - {"total"}

    def test_a_skipped_check_does_not_count(self):
        skipped = cell('grader.check("total")', metadata={"tags": ["otter_ignore"]})
        assert passing(read([*solved(), skipped], OTTER_ZIP)) == ALL

    def test_metadata_can_ask_for_a_test(self):
        cells = without(solved(), "total-check")
        cells = edited(cells, "total-answer", metadata={"otter": {"tests": ["total"]}})
        assert passing(read(cells, OTTER_ZIP)) == ALL

    def test_a_check_in_the_middle_of_a_cell(self):
        source = "result = 12\nprint(grader.check('total'))\nresult = 0"
        submission = read([cell(source)], OTTER_ZIP)
        assert passing(submission) == {"total"}
        assert [c.continues for c in submission.cells] == [False, True, True]
