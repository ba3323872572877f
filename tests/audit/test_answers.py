import pytest
from audit_kit import doc_examples

from autograder.audit import Answer, fill_in, read_answers
from autograder.audit.answers import check_answers
from autograder.errors import InputError
from autograder.model.assignment import Assignment, Case, Question
from autograder.model.cell import Cell

TEST = (Case("case", ">>> 1\n1", "", 1, False),)
TASK = Assignment(
    "hw",
    (
        *(Question(name, 1, TEST) for name in ("split", "accuracy", "two")),
        Question("essay", 1, manual=True),
    ),
    solution=(
        Cell("code", "split", question="split"),
        Cell("code", "accuracy", question="accuracy", tests_after=("accuracy",)),
        Cell("code", "first", question="two"),
        Cell("code", "given", question="two", role="given"),
        Cell("code", "second", question="two"),
        Cell("markdown", "essay", question="essay"),
    ),
)


def read(tmp_path, content):
    path = tmp_path / "answers.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    answers = read_answers(path)
    check_answers(answers, TASK)
    return answers


def test_the_examples_in_the_docs_are_read_as_windows_saves_them(tmp_path):
    text = "\n".join(doc_examples("toml"))
    answers = read(tmp_path, text)
    assert list(answers.listed) == ["right-by-hand", "wrong-on-training-rows"]
    assert answers.fixed_seed == ("split",)
    assert answers.equivalent[0].question == "split"
    assert read(tmp_path, "\ufeff" + text.replace("\n", "\r\n")) == answers


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[a]\ncells.split = x = 1", "not valid TOML.*line 2"),
        ("[a]\n[a]", "a \\[name\\] of its own"),
        ("[a]".encode("utf-16"), "Save it again as UTF-8"),
        ("loses = ['split']", "under a \\[name\\] line"),
        ("[a]\nlose = ['split']", "\\[a\\].*Did you mean 'loses'"),
        ("[a]\ncells.Acuracy = ''", "Did you mean 'accuracy'"),
        ("[a]\nfree = ['nothing-like-it']", "Use one of: split, accuracy"),
        ("[a]\nloses = 3", "\\[a\\].*loses"),
        ("[a]\nloses = ['essay']", "no tested question 'essay'"),
        ("[a]\nloses = 'split'\nfree = 'split'", "both"),
        ("[wrong-a]\ncells.split = ''", "say what it gets wrong"),
        ("[a]\ncells.two = ''", "has 2 answer cell"),
        ("[audit]\nfixed_seeds = []", "Did you mean 'fixed_seed'"),
        ("[audit]\nfixed_seed = ['spilt']", "Did you mean 'split'"),
        ("[[audit.equivalent]]\nquestion = 'split'", "number 1.*change"),
        pytest.param("#" * 5_000_001, "over 5 MB", id="huge"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"answers\.toml.*{message}"):
        read(tmp_path, content)


def test_an_answer_replaces_only_answer_cells_and_keeps_the_tests_in_place():
    answer = Answer({"two": ("1", "2"), "essay": "E", "accuracy": "A"}, {"accuracy": "scratch"})
    cells = fill_in(TASK.solution, answer)
    assert [cell.source for cell in cells] == ["split", "scratch", "A", "1", "given", "2", "E"]
    assert [cell.source for cell in cells if cell.tests_after] == ["A"]
