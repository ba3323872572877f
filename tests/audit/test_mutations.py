"""Which mutants and seeds come of a solution. Nothing is run."""

import ast
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.audit import Mutant
from autograder.audit.hard_coding import hard_coded_values
from autograder.audit.mutation import describe
from autograder.audit.probing import ProbeValues
from autograder.audit.seeds import prescribed_in_handout, reseed
from autograder.audit.solution_code import read_solution_code
from autograder.audit.text import acceptance
from autograder.audit.trials import Baseline, mutations
from autograder.model.assignment import Assignment, Question
from autograder.model.cell import Cell
from autograder.model.result import Result

SETUP = "SEED = 5\nrows = load(seed=3)\nX_train, X_test, y_train, y_test = parts(rows)"


def assignment(solved, blank="...", prompt="", setup=SETUP, **options):
    before = (Cell("code", setup, role="given"), Cell("markdown", prompt, "p", 0, "q", "given"))
    handout, solution = ((*before, Cell("code", text, "a", 0, "q")) for text in (blank, solved))
    return Assignment("hw", (Question("q", 1),), handout, solution, **options)


def changes(solved, blank="...", **options):
    task = assignment(solved, blank, **options)
    solution_code, nothing = read_solution_code(task), Result("", "graded", ())
    found = list(
        mutations(Baseline(task, solution_code, [{}], [nothing], nothing), task.questions[0])
    )
    for mutation in found:
        ast.parse(solution_code.edited(mutation.edits, mutation.imports)[-1].source)
    return [describe(solution_code, "q", mutation) for mutation in found]


def added(*arguments, **options):
    lines = "\n".join(changes(*arguments, **options)).splitlines()
    return {line[1:].strip() for line in lines if line.startswith("+")}


@pytest.mark.parametrize(
    ("solved", "mutant"),
    [
        ("s = m.score(X_test, y_test)", "s = m.score(X_train, y_train)"),
        ("m.fit(X_train, y_train)", "m.fit(X_test, y_test)"),
        ("m.fit(X_train, y_train)", "m.fit(all_rows(X_train, X_test), all_rows(y_train, y_test))"),
        ("Z = s.fit_transform(X_train)", "Z = s.fit(all_rows(X_train, X_test)).transform(X_train)"),
        ("centre = X_train.mean()", "centre = all_rows(X_train, X_test).mean()"),
        ("train_df, test_df = cut(rows)", "test_df, train_df = cut(rows)"),
        ("Xtr, Xte = cut(rows)", "Xte, Xtr = cut(rows)"),
        ("dataTrain, dataTest = cut(rows)", "dataTest, dataTrain = cut(rows)"),
        ("X_val = 0\ns = m.score(X_val)", "s = m.score(X_test)"),
        ("p = metrics.precision_score(a, b)", "p = recall_score(a, b)"),
        ("c = confusion_matrix(a, b)", "c = confusion_matrix(b, a)"),
        ("g = Search(m, scoring='recall')", "g = Search(m, scoring='precision')"),
        ("e = np.sqrt(v)", "e = v"),
        ("m = Tree(max_depth=3)", "m = Tree(max_depth=4)"),
        ("m = Tree(max_depth=3)", "m = Tree()"),
        ("p = chances[:, 1]", "p = chances[:, 0]"),
        ("b = a < limit", "b = a > limit"),
        ("b = len(a) < limit", "b = len(a) <= limit"),
        ("def f(a, k=3):\n    return a[:k]", "k = 3"),
        ("def f(rows):\n    return rows\nf(rows)", "rows = globals()['rows']"),
        ("plt.scatter(a, b)", "plt.scatter(b, a)"),
        ("%matplotlib inline\nn = 3", "n = 4"),
        ("%%time\nn = 3", "n = 4"),
    ],
)
def test_a_usual_mistake_is_among_the_mutants(solved, mutant):
    assert mutant in added(solved)


def test_names_that_go_together_are_swapped_together():
    (change,) = changes("guess = m.predict(X_test)\nright = agree(guess, y_test)")
    assert "predict(X_train)" in change
    assert "y_train" in change


@pytest.mark.parametrize(
    "solved",
    [
        "print(a + 1, round(b, 2))",
        "plt.figure(figsize=(4, 3))\nax.set_xlim(0, 1 + n)\nax.legend(ncol=2)",
        "m = Forest(random_state=1, n_jobs=2, max_iter=500)",
        "ax.set(xlim=(0, 1), title='a')",
        "rng = np.random.default_rng(4)",
        "column = a.reshape(-1, 1)\nn = a.shape[0]",
        "assert len(a) > 2",
        "if n < 1:\n    raise ValueError(n)",
        "latest = fastest = attribute = 'a'",
    ],
)
def test_cosmetics_seeds_and_plumbing_are_left_alone(solved):
    assert changes(solved) == []


def test_a_plot_keeps_its_looks():
    assert added("plt.scatter(a, b, s=12, alpha=0.5)") == {
        "plt.scatter(b, a, s=12, alpha=0.5)",
        "pass",
    }


def test_given_lines_of_an_answer_cell_are_left_alone():
    assert added("n = 10\nm = 20 # SOLUTION", "n = 10\nm = ...") == {"m = 21"}


def test_a_change_reads_the_same_after_unrelated_edits():
    before = changes("def f(a, k=3):\n    return g(a, k, 2)")
    edited = 'z = 9\n\ndef f(a, k = 3):\n  """New."""\n  # Why.\n  return g(a,\n    k, 2,\n  )'
    assert len(before) == 3
    assert set(before) < set(changes(edited))


def test_equal_lines_in_two_places_make_two_mutants():
    found = changes("def f():\n    return 1\ndef g():\n    return 1")
    assert len(set(found)) == 2


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.text(st.sampled_from("a '\"\\\t\n\x7f\x00é😀#"), max_size=12))
def test_the_printed_acceptance_is_toml_that_holds_the_change(text):
    (change,) = changes(f"x = f({text!r}, \"'''\" * {text.count('a') > 0}.real, 1)")[-1:]
    (table,) = tomllib.loads(acceptance(Mutant("q", "", change, "survived")))["audit"]["equivalent"]
    assert table["change"].strip() == change.strip()


def reseeded(solved, fixed=(), **options):
    task = assignment(solved, **options)
    solution_code = read_solution_code(task)
    setup, _, answer = solution_code.edited(reseed(solution_code, task, fixed, 100))
    assert setup == task.solution[0]
    return answer.source


@pytest.mark.parametrize(
    ("solved", "moved"),
    [
        ("f(x, 3, random_state=1)", "f(x, 3, random_state=101)"),
        ("np.random.seed(0)", "np.random.seed(100)"),
        ("r = default_rng(7).normal(0, 1)", "r = default_rng(107).normal(0, 1)"),
        ("f(random_state=SEED)", "f(random_state=105)"),
        ("MY_SEED = 2\nf(MY_SEED)", "MY_SEED = 102\nf(MY_SEED)"),
        ("s = 2\nf(seed=s)", "s = 2\nf(seed=102)"),
        ("r = RandomState(1)\nf(random_state=r)", "r = RandomState(101)\nf(random_state=r)"),
        ("f(random_state=None)", "f(random_state=None)"),
        ("def f(SEED):\n    seed(SEED)", "def f(SEED):\n    seed(SEED)"),
    ],
)
def test_seeds_that_a_student_writes_are_moved(solved, moved):
    assert reseeded(solved) == moved


def test_prescribed_seeds_stay():
    assert reseeded("f(seed=1)", fixed=["q"]) == "f(seed=1)"
    assert reseeded("np.random.seed(42) # SEED") == "np.random.seed(42) # SEED"
    assert reseeded("f(seed=SEED)", seed_variable="SEED") == "f(seed=SEED)"


@pytest.mark.parametrize(
    ("prompt", "solved", "prescribed"),
    [
        ("Split with `random_state=1`.", "f(random_state=1)", True),
        ("Use a seed of 1. You may use any library.", "f(random_state=1)", True),
        ("Set `random_state` to 1.", "f(random_state=1)", True),
        ("Pass `SEED` to it.", "f(random_state=SEED)", True),
        ("Use any seed, such as `random_state=1`.", "f(random_state=1)", False),
        ("Split with `random_state=12`.", "f(random_state=1)", False),
        ("Question 1: pick a seed.", "f(random_state=1)", False),
    ],
)
def test_a_prompt_can_prescribe_the_seed(prompt, solved, prescribed):
    task = assignment(solved, prompt=prompt)
    assert bool(prescribed_in_handout(read_solution_code(task), task)) == prescribed


@pytest.mark.parametrize(
    ("by_seed", "seeds"),
    [
        (["0.75", "0.76", "0.7", "0.74"], [2]),
        (["0.75", "0.7501"], []),
        (["3", "3"], []),
        (["'a'", "'a'", "'b'"], [2]),
        (["array([1e-05, 2.0])", "array([-1e-05, 2.0])"], [1]),
        (["", "1"], []),
    ],
)
def test_a_result_is_hard_coded_under_the_seed_that_moves_it_most(by_seed, seeds):
    solution_code = read_solution_code(assignment("x, y = f(random_state=1)"))
    probed = [ProbeValues(literals={"x": literal}) for literal in by_seed]
    found = list(hard_coded_values(solution_code, "q", ["x"], probed))
    assert [mutation.seed for mutation in found] == seeds
    for mutation in found:
        edits = {**reseed(solution_code, assignment(""), (), 100), **mutation.edits}
        assert (
            solution_code.edited(edits)[-1].source
            == f"x, y = f(random_state=101)\nx = {by_seed[0]}"
        )
