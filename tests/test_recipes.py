"""The recipes make one assignment, which gives each shown mistake the feedback that is shown."""

import json
import re

import pytest
from docs_kit import blocks, sections
from source_kit import answered, code, markdown, question, raw, write_source

import autograder

MODULE = "activations.py"
RECIPES = {
    re.sub(r"\W", "_", title.lower()): text for title, text in sections("recipes.md").items()
}
OPENING = RECIPES.pop("")
SOLUTIONS = {name: blocks(text, "python")[-2] for name, text in RECIPES.items()}


def cells_of(name):
    *given, solution, test = blocks(RECIPES[name], "python")
    start, _, *answer, end = question(name, solution, [test], "points: 2")
    if name == "a_module":
        answer = answer[answer.index(raw("# BEGIN TESTS")) :]
    return [*map(code, given), start, markdown(*blocks(RECIPES[name], "markdown")), *answer, end]


def with_its_mistake(name):
    right, wrong = (line[1:] for line in blocks(RECIPES[name], "diff")[0].splitlines())
    assert SOLUTIONS[name].count(right) == 1
    return {name: SOLUTIONS[name].replace(right, wrong)}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    pytest.importorskip("torch")
    folder = tmp_path_factory.mktemp("recipes")
    cells = [code(*blocks(OPENING, "python")), *(c for name in RECIPES for c in cells_of(name))]
    config = "tests: {ok_format: false}\n" + blocks(RECIPES["a_module"], "yaml")[0]
    source = write_source(folder / "source", cells, config, files={MODULE: SOLUTIONS["a_module"]})
    built = autograder.build_assignment(source, out=folder / "built")
    assert built.notes == ()

    changes = {name: with_its_mistake(name) for name in RECIPES}
    changes["another_seed"] = {
        name: text.replace("random_state=0", "random_state=3") for name, text in SOLUTIONS.items()
    }
    for student, changed in changes.items():
        answers, own = SOLUTIONS | changed, folder / "class" / student
        own.mkdir(parents=True)
        (own / "hw.ipynb").write_text(json.dumps(answered(built.student / "hw.ipynb", **answers)))
        (own / MODULE).write_text(answers["a_module"])
    autograder.grade(built.bundle, folder / "class", folder / "graded", sandbox="prefer")
    with autograder.Gradebook(folder / "graded") as book:
        return {s: {q.name: q for q in book.result(s).questions} for s in changes}


def test_right_answers_with_another_seed_earn_full_marks(results):
    assert {n: q.score for n, q in results["another_seed"].items()} == dict.fromkeys(RECIPES, 2)


@pytest.mark.parametrize("name", RECIPES)
def test_a_mistake_costs_its_own_question_and_gets_the_feedback_shown(results, name):
    lost = {n: q.score for n, q in results[name].items() if q.score != 2}
    assert lost == {name: 1 if name == "a_plot" else 0}
    [shown] = blocks(RECIPES[name], "text")
    assert results[name][name].cases[0].message.split() == shown.split()
