"""One mistake costs once, and an experiment below a right answer costs nothing."""

from dataclasses import replace

import pytest
from course_kit import built, graded, hidden, scores

from autograder.model.public_view import public_feedback
from autograder.model.settings import Limits, Marking, Settings


@pytest.fixture(scope="module")
def heights(engine, tmp_path_factory):
    compiled = built(
        engine,
        tmp_path_factory.mktemp("hw"),
        "heights = [150, 160, None, 170, 180]",
        clean=(
            "import statistics\nknown = [h for h in heights if h is not None]",
            hidden("known", "assert known == [150, 160, 170, 180]"),
        ),
        mean=(
            "def centre(v): return statistics.mean(v)\nmean = centre(known)",
            hidden("mean", "assert mean == 165, f'It is {mean}.'"),
        ),
        tall=(
            "tall = [h for h in known if h > mean]",
            "def test(tall):\n    assert tall == [170, 180]",
        ),
        pick=("pick = 'b'", hidden("pick", "assert pick == 'b'")),
    )
    return replace(compiled.assignment, settings=Settings(Limits(cell_seconds=1)))


MEAN = "mean = sum(known) / len(known)"
WRONG = "known = [h or 0 for h in heights]"


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ({"clean": WRONG, "mean": MEAN}, [0, 1, 1, 1]),
        ({"clean": "known = ...", "mean": MEAN}, [0, 1, 1, 1]),
        ({"clean": "while True: pass", "mean": MEAN}, [0, 1, 1, 1]),
        ({"clean": "known = heights[:2]", "mean": "mean = sum(known)"}, [0, 0, 1, 1]),
        ({"clean": "heights.pop()\nheights.pop(2)\nknown = heights", "mean": MEAN}, [0, 1, 1, 1]),
        (
            {
                "clean": f"{WRONG}\nstatistics = len",
                "mean": "mean = sum(known) / statistics(known)",
            },
            [0, 1, 1, 1],
        ),
        (
            {
                "clean": "known = heights = [1]",
                "mean": "mean = sum(filter(None, heights)) / len(known)",
            },
            [0, 1, 1, 1],
        ),
        ({"clean": WRONG, "mean": "mean = ...", "tall": "tall = ...  # later"}, [0, 0, 0, 1]),
        ({"clean": WRONG, "mean": "mean = statistics.mean(known)"}, [0, 0, 1, 1]),
        ({"mean": "mean = 0", "tall": "tall = [h for h in known if h < mean]"}, [1, 0, 0, 1]),
    ],
)
def test_a_later_answer_that_is_right_in_itself_earns_its_marks(engine, heights, answers, expected):
    assert scores(engine, heights, **answers) == expected


def test_the_feedback_says_so_and_the_public_view_does_not(engine, heights):
    tall = graded(engine, heights, clean=WRONG, mean=MEAN)["tall"]
    assert tall.second_try == "follow_through"
    assert "This depends on `clean`, which went wrong" in tall.feedback
    assert not public_feedback(tall)[0]


def test_the_solution_does_not_come_back_from_the_second_run(engine, heights):
    thief = "import inspect\nmean = str(known) + str(In)\nprint(mean)"
    assert "is not None" not in repr(graded(engine, heights, clean=WRONG, mean=thief))


def test_it_can_be_turned_off(engine, heights):
    strict = replace(heights, settings=Settings(marking=Marking(follow_through=False)))
    assert scores(engine, strict, clean=WRONG, mean=MEAN) == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ({"mean": [MEAN, "mean = max(known)"]}, [1, 1, 1, 1]),
        ({"mean": ["mean = 0 * len(known)", MEAN, "for mean in known: print(mean)"]}, [1, 1, 1, 1]),
        ({"mean": f"{MEAN}\nmean = max(known)"}, [1, 0, 1, 1]),
        ({"mean": ["mean = 165", "mean = 170"]}, [1, 0, 1, 1]),
        ({"mean": ["guess = 165\nmean = float(guess + 0)", "mean = 170"]}, [1, 0, 1, 1]),
        ({"mean": [MEAN, "del mean"]}, [1, 1, 1, 1]),
        ({"tall": ["tall = [h for h in known if h > mean]", "tall.append(0)"]}, [1, 1, 1, 1]),
        ({"mean": ["import numpy as np\nmean = np.abs(165)", "mean = 0"]}, [1, 0, 1, 1]),
        ({"mean": ["mean = len(known) + 161", "mean = len(known) + 162"]}, [1, 0, 1, 1]),
        ({"mean": ["def g(): return 165\nmean = g()", "mean = 2"]}, [1, 0, 1, 1]),
        ({"pick": ["pick = 'b'", "pick = 'c'"]}, [1, 1, 1, 0]),
        ({"pick": ["pick = 'abc'[len(known) - 3]", "pick = 'c'"]}, [1, 1, 1, 0]),
    ],
)
def test_only_a_computed_answer_survives_being_overwritten(engine, heights, answers, expected):
    assert scores(engine, heights, **answers) == expected


def test_the_student_is_told_of_the_overwriting(engine, heights):
    mean = graded(engine, heights, mean=[MEAN, "mean = max(known)"])["mean"]
    assert "a later cell overwrote it" in mean.feedback


LOGGED = "log = open('log.txt', 'w')\ndef double(x):\n    log.write('.')\n    return {} * x"
EIGHT = "open('out.txt', 'w').write('8')"
SAVED = "open('out.txt', 'w').write(str(double(4)))"


@pytest.fixture(scope="module")
def saving(engine, tmp_path_factory):
    return built(
        engine,
        tmp_path_factory.mktemp("hw"),
        "import os",
        double=("def double(x): return 2 * x", hidden("double", "assert double(3) == 6")),
        save=(SAVED, "def test():\n    assert open('out.txt').read() == '8'"),
    ).assignment


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ({"double": [LOGGED.format(2), "log.close()"], "save": EIGHT}, [1, 1]),
        ({"double": [LOGGED.format(3), "log.close()"], "save": EIGHT}, [0, 1]),
        ({"double": [LOGGED.format(2), "%reset -f"], "save": EIGHT}, [1, 1]),
        ({"save": [SAVED, "grader.check('save')", "os.remove('out.txt')"]}, [1, 1]),
        ({"save": [SAVED, "grader.check('save')", "os.mkdir('a')\nos.chdir('a')"]}, [1, 1]),
        ({"save": [SAVED, "grader.check('save')", "open('out.txt', 'w').write('9')"]}, [1, 0]),
    ],
)
def test_tidying_up_below_an_answer_costs_nothing(engine, saving, answers, expected):
    assert scores(engine, saving, **answers) == expected


SETTING_UP = """
from sklearn.datasets import make_regression
from sklearn.linear_model import Lasso, Ridge
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
A, B, a, b = train_test_split(*make_regression(80, 3, noise=9, random_state=0), random_state=0)
"""
SEARCH = "search = GridSearchCV(model, {{'{}__alpha': [1, 9]}}, cv=2{}).fit(A, a)"
SCORE = "r2 = search.score(B, b)"


@pytest.fixture(scope="module")
def tuning(engine, tmp_path_factory):
    def check(names, call):
        imports = "from autograder import checks\nfrom sklearn.linear_model import Ridge\n"
        return hidden(f"{names}, A, B, a, b", f"{imports}checks.{call}, train=(A, a), test=(B, b))")

    model = "model = make_pipeline(StandardScaler(), Ridge()).fit(A, a)"
    return built(
        engine,
        tmp_path_factory.mktemp("hw"),
        SETTING_UP,
        model=(model, check("model", "model(model, Ridge")),
        search=(
            SEARCH.format("ridge", ""),
            check("search", "search(search, Ridge, {'alpha': [1, 9]}"),
        ),
        r2=(SCORE, check("r2, search", "metric(r2, 'r2', search")),
    ).assignment


LASSO = "model = Pipeline([('scale', StandardScaler()), ('fit', Lasso())]).fit(A, a)"
WINNER = "r2 = model.set_params(**search.best_params_).fit(A, a).score(B, b)"


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ({"model": LASSO, "search": SEARCH.format("fit", "")}, [0, 1, 1]),
        ({"model": LASSO, "search": "search = ..."}, [0, 0, 1]),
        ({"search": SEARCH.format("ridge", ", refit=False"), "r2": WINNER}, [1, 1, 1]),
        ({"r2": f"search.best_estimator_.fit(B, b)\n{SCORE}"}, [1, 1, 0]),
        ({"r2": f"{SCORE}\nmodel.fit(B, b)"}, [1, 1, 1]),
    ],
)
def test_a_search_over_the_students_own_pipeline(engine, tuning, answers, expected):
    assert scores(engine, tuning, **answers) == expected
