"""A made-up class: right, differently right, subtly wrong, broken and unreadable submissions."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import cycle
from typing import Any

from autograder.audit import Answer, fill_in
from autograder.model.assignment import Assignment
from autograder.model.cell import Cell

WRITTEN_QUESTION = "why_hold_out"
WRITTEN_ANSWERS = (
    "With k = 1 every row is its own nearest neighbour, so the model just looks up the label that "
    "it stored. That measures memory, not how it does on patients it has never seen. They should "
    "hold out a random test set, fit on the rest and report the test accuracy.",
    "The model is overfitting. They should use a bigger k.",
    "Each point is at distance 0 from itself, so it always votes for its own label. The score "
    "would be 100% even with *random* labels. Cross-validation would give an honest estimate, "
    "because each row is then predicted by a model that did not contain it.",
    "100% accuracy means that the features separate the two classes perfectly, so the model "
    "should work on new patients too, although more data would help.",
    "They tested on the training data, which is too optimistic. Use `train_test_split` and score "
    "on the test part.",
    "- The nearest neighbour of a training row is that row.\n"
    "- A new patient is not in the table and only gets a similar woman's label.\n"
    "- Keep 25% of the rows aside, and score on those.",
    "The classes are imbalanced (500 against 268), so accuracy is misleading. They should report "
    "precision and recall.",
    "",
)
BROKEN_ANSWERS = {
    "broken-endless-loop": Answer(before={"mse": "step = 0\nwhile step < 10:\n    step * 2"}),
    "broken-missing-file": Answer(
        cells={"regression": 'table = pd.read_csv("diabetes_cleaned.csv")\ntable.head()'}
    ),
    "broken-syntax-error": Answer(
        cells={"mse": "mse = np.mean((yr_test - linear_model.predict(Xr_test) ** 2)"}
    ),
    "messy-laptop-path": Answer(
        before={"split": 'pima = pd.read_csv("C:/Users/me/Downloads/pima.csv")'}
    ),
}
# Per question. With the rest, it makes a class that fits on one screen.
RIGHT_EACH, WRONG_EACH = 1, 2
SEVERAL_MISTAKES = 4
LONGEST_NAME = 30


def sample_class(
    assignment: Assignment, listed: Mapping[str, Answer], handout: bytes
) -> dict[str, bytes]:
    """Each submission's file, by name."""
    answers = {**_chosen(assignment, listed), **BROKEN_ANSWERS}
    files = {}
    for (name, answer), essay in zip(answers.items(), cycle(WRITTEN_ANSWERS)):
        written = Answer(cells={WRITTEN_QUESTION: essay})
        cells = fill_in(fill_in(assignment.solution, answer), written)
        files[f"{name}.ipynb"] = _typed_into(handout, cells)
    files["untouched-handout.ipynb"] = handout
    files["unreadable-cut-short.ipynb"] = handout[: len(handout) // 2]
    files["unreadable-web-page.ipynb"] = b"<!DOCTYPE html>\n<html><body>Sign in</body></html>\n"
    return files


def _chosen(assignment: Assignment, listed: Mapping[str, Answer]) -> dict[str, Answer]:
    chosen = {"right-as-the-solution": Answer()}
    usual_mistakes = []
    for question in assignment.questions:
        own = {name: a for name, a in listed.items() if list(a.cells) == [question.name]}
        own = {name: answer for name, answer in own.items() if len(name) <= LONGEST_NAME}
        right = [name for name, answer in own.items() if not answer.loses and not answer.free]
        wrong = [name for name, answer in own.items() if answer.loses]
        chosen |= {name: own[name] for name in (*right[:RIGHT_EACH], *wrong[:WRONG_EACH])}
        usual_mistakes += [own[name] for name in wrong[:1]]
    # As in a real class, some mistakes are commoner than others.
    for number in range(1, SEVERAL_MISTAKES + 1):
        mistakes = usual_mistakes[1::number][: SEVERAL_MISTAKES - 1]
        cells = {question: text for answer in mistakes for question, text in answer.cells.items()}
        chosen[f"wrong-several-ways-{number}"] = Answer(cells=cells)
    return chosen


def _typed_into(handout: bytes, cells: tuple[Cell, ...]) -> bytes:
    notebook = json.loads(handout)
    notebook["cells"] = list(_with_answers(notebook["cells"], cells))
    return json.dumps(notebook, indent=1).encode()


def _with_answers(blank: list[dict[str, Any]], cells: tuple[Cell, ...]) -> Iterator[object]:
    answers = {cell.id: cell for cell in cells if cell.role == "answer"}
    for cell in blank:
        if answer := answers.get(cell["id"]):
            if scratch := answers.get(f"{answer.question}-scratch"):
                yield cell | {"id": scratch.id, "source": scratch.source}
            cell = cell | {"source": _without_markers(answer.source)}
        yield cell


def _without_markers(source: str) -> str:
    source = re.sub(r"(?m)^ *# (BEGIN|END) SOLUTION.*\n?", "", source)
    return re.sub(r" *# SOLUTION.*", "", source).strip()
