"""A notebook from an earlier handout is read by its prompts, not by its questions' old names."""

import json

import pytest
from source_kit import answered, markdown, question, write_source

from autograder.build import build_assignment
from autograder.engine import Engine
from autograder.intake import read_submission

PROMPTS = {
    "legs": "Count what a spider walks on.",
    "wings": "How many does a bee fly with?",
    "eyes": "Give the number that an ant sees through.",
    "webs": "Why spin silk at all?",
    "hives": "Explain living in colonies.",
}
ANSWERS = {"legs": "legs = 8", "wings": "wings = 4", "webs": "To eat.", "hives": "For warmth."}
OLD = ["legs", "wings", "webs", "hives"]


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    def build(topics, prefix="q", with_ids=False):
        cells = []
        for number, topic in enumerate(topics, 1):
            name = f"{prefix}{number}"
            if topic in ("webs", "hives"):
                own = question(name, markdown("A model answer."), [], "manual: true")
            else:
                own = question(name, f"{topic} = 2 + 2 # SOLUTION", [f"{topic} > 0"])
            own[1] = markdown(f"**Question {number}.** {PROMPTS[topic]}")
            if with_ids:
                own[1]["id"] = f"about-{topic}"
            cells += own
        folder = tmp_path_factory.mktemp("hw")
        return build_assignment(write_source(folder, cells), folder / "out", engine=engine)

    with Engine(jobs=1) as engine:
        yield build


def handed_in(built):
    answers = {f"q{number}": ANSWERS[topic] for number, topic in enumerate(OLD, 1)}
    return answered(built.student / "hw.ipynb", **answers)


def read(notebook, built):
    return read_submission("a", {"hw.ipynb": json.dumps(notebook).encode()}, built.assignment)


@pytest.mark.parametrize(
    ("topics", "prefix", "with_ids"),
    [
        (["eyes", *OLD], "q", False),
        (["eyes", *OLD], "q", True),
        (["wings", "legs", "hives", "webs"], "q", False),
        (["wings", "webs", "hives"], "q", False),
        (OLD, "part", False),
    ],
)
def test_answers_follow_their_prompts(build, topics, prefix, with_ids):
    work = read(handed_in(build(OLD, with_ids=with_ids)), build(topics, prefix, with_ids))
    assert work.notes == ()
    for number, topic in enumerate(topics, 1):
        own = [cell for cell in work.cells if cell.question == f"{prefix}{number}"]
        written = [c.source for c in own if c.role == "answer" and "<!--" not in c.source]
        assert written == ([ANSWERS[topic]] if topic in OLD else [])
        if topic in ("legs", "wings"):
            assert own[-1].tests_after == (f"{prefix}{number}",)


def test_cells_that_a_student_moved_or_deleted_rename_nothing(build):
    built = build(OLD)
    notebook = handed_in(built)
    cells = notebook["cells"]
    at = {cell["id"]: index for index, cell in enumerate(cells)}
    one, two, three = at["q1-answer"], at["q2-answer"], at["q3-answer"]
    cells[one : one + 2], cells[two : two + 2] = cells[two : two + 2], cells[one : one + 2]
    del cells[three : three + 2]
    questions = {cell.source: cell.question for cell in read(notebook, built).cells}
    assert [questions[ANSWERS[t]] for t in ("legs", "wings", "hives")] == ["q1", "q2", "q4"]
