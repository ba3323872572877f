import pytest

from autograder.model.assignment import Assignment, Question
from autograder.model.cell import Cell
from autograder.model.titles import question_titles


def titles(*cells):
    handout = tuple(Cell("markdown", text, question=name, role="given") for name, text in cells)
    names = dict.fromkeys(name for name, _ in cells if name)
    return question_titles(Assignment("hw", tuple(Question(name, 1) for name in names), handout))


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("### Question 6: k-NN from scratch\n\nWrite it.", "Question 6: k-NN from scratch"),
        ("<!-- END QUESTION -->\n\n## Part 2\n### Problem 3. `fit` (2 points)", "Problem 3. fit"),
        ("**Question 1.2.** Compute the mean.", "Question 1.2"),
        ("<h3>Choose $k$</h3>", "Choose k"),
        ("**Hint:** look.\n```python\n# a comment\n```", "q1"),
    ],
)
def test_a_title_is_the_questions_heading_as_plain_text(text, title):
    assert titles(("q1", text)) == {"q1": title}


def test_a_heading_above_the_block_counts_only_if_it_numbers_a_question():
    cells = [("", "## Exercise 1"), ("a", "Do it."), ("", "## The data"), ("b", "Do it.")]
    assert titles(*cells) == {"a": "Exercise 1", "b": "b"}


def test_equal_headings_are_told_apart():
    assert titles(("a", "# Task"), ("b", "# Task")) == {"a": "Task (a)", "b": "Task (b)"}
