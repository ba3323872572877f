"""A rerun is spared a slow fit only where the fit would give just the same."""

import pytest
from engine_kit import function_case

from autograder.engine import Engine
from autograder.model.assignment import Assignment, Question
from autograder.model.cell import Cell
from autograder.model.submission import Submission

IMPORTS = ("numpy", "autograder.checks", "sklearn.ensemble", "sklearn.model_selection")
SET_UP = """
import os, warnings, numpy as np
from sklearn.ensemble import RandomForestClassifier as Forest, BaggingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier as Tree
X, y = np.random.rand(90, 3), np.arange(90) % 2
calls, real = [], Tree._fit
Tree._fit = lambda *a, **k: calls.append(1) or real(*a, **k)
shift = int(os.path.exists('rerun'))
"""
SHOW = "print(model.predict_proba(X[::9] + 0.05).tolist(), np.random.rand())"
# By name: the student's code, and whether a rerun, where `shift` is 1, may use the first run's fit.
FITS = {
    "unseeded": ("model = Forest(150).fit(X, y)", True),
    "search": ("model = GridSearchCV(Forest(30), {'max_depth': [1, 9]}).fit(X, y)", True),
    "other rows": ("model = Forest(150).fit(X + shift * X[::-1], y)", False),
    "other weights": ("model = Forest(150).fit(X, y, sample_weight=1 + shift * X[:, 0])", False),
    "other settings": ("model = Forest(150, max_depth=1 + shift).fit(X, y)", False),
    "other draws": ("np.random.rand(shift)\nmodel = Forest(150).fit(X, y)", False),
    "own generator": (
        "model = Forest(150, random_state=np.random.RandomState(0)).fit(X, y)",
        False,
    ),
    "own code": (
        "score = lambda tree, *_: (shift - 0.5) * tree.max_depth\n"
        "model = GridSearchCV(Forest(30), {'max_depth': [1, 9]}, scoring=score).fit(X, y)",
        False,
    ),
    "listening": (
        "with warnings.catch_warnings(record=True): model = Forest(150).fit(X, y)",
        False,
    ),
}


@pytest.fixture(scope="module")
def pool():
    case = function_case("model", "from autograder import checks\ndict(test=1)", sealed=True)
    task = Assignment("hw", (Question("q", 1, (case,)),), imports=IMPORTS)
    with Engine(IMPORTS, jobs=1) as engine, engine.pool(task, 1) as pool:
        yield pool


def ran(notebook, *, rerun):
    notebook.submission.files.update({"rerun": b""} if rerun else {})
    notebook.runner_after(3)
    notebook.close()
    assert [each.error for each in notebook.ran.values()] == [None] * 3
    return notebook.ran


@pytest.mark.parametrize("name", FITS)
def test_a_rerun_gives_what_it_would_without_the_saved_fits(pool, name):
    code, is_spared = FITS[name]
    cells = Cell("code", SET_UP), Cell("code", code), Cell("code", f"{SHOW}\nlen(calls) == 0")
    with pool.open_notebook(Submission("s", cells)) as first:
        ran(first, rerun=False)
        with_fits, without = first.again(), first.again()
        without.fits = None
        shown = [
            ran(each, rerun=True)[2].outputs[0].data.split("\n") for each in (with_fits, without)
        ]
    assert shown[0][0] == shown[1][0]
    assert (shown[0][1], shown[1][1]) == (str(is_spared), "False")


@pytest.mark.parametrize("one_author", [False, True])
def test_only_in_an_audit_does_a_notebook_use_the_fits_of_another(one_author):
    case = function_case("model", "from autograder import checks\ndict(test=1)", sealed=True)
    task = Assignment("hw", (Question("q", 1, (case,)),), imports=IMPORTS)
    sources = SET_UP, FITS["unseeded"][0], f"{SHOW}\nlen(calls) == 0"
    class_ = [Submission(name, tuple(Cell("code", each) for each in sources)) for name in "ab"]
    with Engine(IMPORTS, jobs=1, one_author=one_author) as engine:
        results = [next(engine.grade(task, [each])) for each in class_]
    first, second = (each.cells[2].outputs[0].data.split("\n") for each in results)
    assert (second[0], first[1], second[1]) == (first[0], "False", str(one_author))
