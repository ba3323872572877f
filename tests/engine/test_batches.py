"""A model that learns a batch at a time is held to the training rows, however they are cut."""

import pytest
from course_kit import built, graded, hidden

from autograder.engine import Engine

IMPORTS = (
    "numpy", "pandas", "autograder.checks", "sklearn.linear_model", "sklearn.pipeline",
    "sklearn.preprocessing", "scipy.sparse",
)  # fmt: skip
GIVEN = """
import copy
import numpy as np, pandas as pd
from scipy.sparse import csr_matrix
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(5, 2, (263, 3)), columns=list("abc"))
y = (X.a + rng.normal(0, 2, 263) > 5).astype(int)
raw, raw_test, y_train, y_test = X[:190], X[190:], y[:190], y[190:]
def scaled(scaler): return scaler.transform(raw), scaler.transform(raw_test)
"""
SCALE = "scaler = StandardScaler().fit(raw)\nA, B = scaled(scaler)"
NEW = "model, t = SGDClassifier(random_state=0), y_train.to_numpy()\n"


def loop(rows="A[b]", labels="t[b]", batches="np.array_split(np.arange(190), 9)", first=""):
    step = f"model.partial_fit({rows}, {labels}, classes=[0, 1])"
    return f"for b in {batches}:\n  {first or 'pass'}\n  {step}\n"


SHUFFLED = "[b for _ in range(3) for b in np.array_split(rng.permutation(190), 7)]"
NETWORK = "from sklearn.neural_network import MLPClassifier\nmodel = MLPClassifier(4)\n"
OTHER_ROWS = "not fitted on the training rows"
MODELS = {
    "one pass": (loop(), ""),
    "shuffled epochs": (loop(batches=SHUFFLED), ""),
    "with replacement": (loop(batches="rng.integers(0, 190, (10, 19))"), ""),
    "a validation part": (loop(batches="np.array_split(np.arange(130), 5)"), ""),
    "row by row in lists": (loop("[A[b].tolist()]", "[t[b]]", "range(190)"), ""),
    "one buffer": (
        "row = np.zeros((1, 3))\n" + loop("row", "t[[b]]", "range(190)", "row[0] = A[b]"),
        "",
    ),
    "more batches than are kept": (loop(batches="[[0]] * 2000 + [range(190)]"), ""),
    "narrow floats": (loop("A[b].astype('float32')", "y_train.iloc[b] == 1"), ""),
    "scaled batch by batch": (loop("scaler.transform(raw.iloc[b])"), ""),
    "scaled in narrow floats": (loop("scaler.transform(raw.iloc[b].astype('float32'))"), ""),
    "scaled by pandas": (loop("((raw.iloc[b] - raw.mean()) / raw.std()).values"), ""),
    "sparse and unscaled": (loop("csr_matrix(raw.values[b])"), OTHER_ROWS),
    "sparse": (loop("csr_matrix(A[b])"), ""),
    "a copy goes on": (
        loop(first="model = copy.deepcopy(model)", batches="[range(180), range(180, 190)]"),
        "",
    ),
    "after a fit": ("model.fit(A[:170], t[:170])\n" + loop(batches="[range(170, 190)]"), ""),
    "labels not shuffled": (
        loop(labels="t[:len(b)]", batches=SHUFFLED),
        "fitted with other labels",
    ),
    "a network": (NETWORK + loop(), ""),
    "a network on unscaled rows": (NETWORK + loop("raw.values[b]"), OTHER_ROWS),
    "unscaled": (loop("raw.values[b]"), OTHER_ROWS),
    "made anew in the loop": (loop(first="model = SGDClassifier()"), OTHER_ROWS),
    "the first batch each time": (loop("A[:32]", "t[:32]"), OTHER_ROWS),
    "test rows too": (loop() + "model.partial_fit(B, y_test)", "trained on the test rows"),
}
STREAMED = "s = StandardScaler().partial_fit(raw[:90]).partial_fit(raw[90:])\n"
PIPELINES = {
    "an online scaler": (
        "s = StandardScaler()\n" + loop("s.partial_fit(raw.iloc[b]).transform(raw.iloc[b])"), "",
    ),
    "a streamed scaler": (STREAMED + loop("s.transform(raw.iloc[b])"), ""),
    "a streamed scaler is skipped": (STREAMED + loop("raw.values[b]"), OTHER_ROWS),
    "a fit skips the scaler": ("s = scaler\nmodel.fit(raw.values, t)\n", OTHER_ROWS),
    "a fitted scaler": ("s = scaler\n" + loop(), ""),
    "the scaler is skipped": ("s = scaler\n" + loop("raw.values[b]"), OTHER_ROWS),
}  # fmt: skip
PIPED = "pipe = make_pipeline(s, model)"


@pytest.fixture(scope="module")
def engine():
    with Engine(IMPORTS, jobs=1) as warm:
        yield warm


@pytest.fixture(scope="module")
def homework(engine, tmp_path_factory):
    def test(names, call):
        names += ", A, B, raw, raw_test, y_train, y_test"
        imports = "from autograder import checks\nfrom sklearn.preprocessing import StandardScaler"
        return hidden(names, f"{imports}\nchecks.{call}")

    ready, raw = (
        "train=(A, y_train), test=(B, y_test)",
        "train=(raw, y_train), test=(raw_test, y_test)",
    )
    return built(
        engine,
        tmp_path_factory.mktemp("hw"),
        GIVEN,
        scale=(SCALE, test("scaler", f"preprocessing(A, B, StandardScaler(), {raw})")),
        fit=(NEW + loop(), test("model", f"model(model, {ready})")),
        score=(
            "acc = model.score(B, y_test)",
            test("acc, model", f"metric(acc, 'accuracy', model, {ready})"),
        ),
        pipe=(NEW + PIPELINES["a fitted scaler"][0] + PIPED, test("pipe", f"model(pipe, {raw})")),
    ).assignment


def outcome(question):
    return question.score, question.cases[0].mistake


@pytest.mark.parametrize("name", MODELS)
def test_the_batches_must_be_the_training_rows(engine, homework, name):
    code, mistake = MODELS[name]
    assert outcome(graded(engine, homework, fit=NEW + code)["fit"]) == (not mistake, mistake)


@pytest.mark.parametrize("name", PIPELINES)
def test_a_step_is_held_to_what_steady_steps_hand_it(engine, homework, name):
    code, mistake = PIPELINES[name]
    found = graded(engine, homework, pipe=NEW + code + PIPED)["pipe"]
    assert outcome(found) == (not mistake, mistake)


def test_a_scaler_that_is_fitted_anew_on_each_batch_is_named(engine, homework):
    code = "scaler = StandardScaler()\nfor i in range(0, 190, 50): scaler.fit(raw[i:i + 50])\n"
    found = graded(engine, homework, scale=code + "A, B = scaled(scaler)")["scale"]
    assert outcome(found) == (0, "preprocessing was fitted on only some of the training rows")


@pytest.mark.parametrize(
    "update",
    [
        "model.partial_fit(B, y_test)",
        "for i in range(73): model.partial_fit(B[[i]], y_test[i:i + 1])",
        "model.partial_fit(csr_matrix(B), y_test)",
    ],
)
def test_a_model_must_not_go_on_learning_from_the_rows_that_score_it(engine, homework, update):
    found = graded(engine, homework, score=f"{update}\nacc = model.score(B, y_test)")
    assert outcome(found["score"]) == (0, "fitted again on the test rows")
    assert found["fit"].score == 1


def test_a_model_may_go_on_learning_from_the_training_rows(engine, homework):
    code = "model.partial_fit(A, y_train)\nacc = model.score(B, y_test)"
    assert outcome(graded(engine, homework, score=code)["score"]) == (1, "")


def test_a_fit_on_each_batch_is_said_to_start_afresh(engine, homework):
    code = NEW + "for i in (0, 95): model.fit(A[i:i + 95], t[i:i + 95])"
    assert "each fit starts afresh" in graded(engine, homework, fit=code)["fit"].feedback


def test_a_plain_mean_over_unequal_batches_is_named(engine, homework):
    code = "acc = np.mean([model.score(B[i:i + 32], y_test[i:i + 32]) for i in range(0, 73, 32)])"
    found = graded(engine, homework, score=code)["score"]
    assert outcome(found) == (0, "batches of unequal size are averaged as if equal")
