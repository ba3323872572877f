"""A score, recomputed from the student's own model on the student's own test rows."""

import contextlib
import functools
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from autograder.checks.core.differences import as_array, show
from autograder.checks.core.failure import Wrong
from autograder.checks.core.student_process import run_in_student_process
from autograder.checks.core.torch_values import is_module
from autograder.checks.core.values import is_named, named, shape, value
from autograder.checks.data import rows
from autograder.checks.experiments import lab, tables
from autograder.checks.experiments.origins import other_predictor, typed
from autograder.checks.experiments.slips import Variation, with_slip
from autograder.checks.metrics.following import Scores, follows_the_rows
from autograder.checks.metrics.formulas import Formula, Metric, lookup
from autograder.checks.metrics.sources import ANOTHER_MODEL, SEARCH_SCORE, Sources
from autograder.checks.models.fitted import Rows, labelled
from autograder.checks.models.predictors import output, predict
from autograder.checks.models.refits import check_not_refitted, with_its_winner_fitted
from autograder.checks.models.thresholds import check_at

_RTOL = 1e-5
_LIKELIEST, _SHUFFLES = 6, 6
_ON_TRAINING_ROWS = "on the training set"
UNEQUAL_BATCHES = "batches of unequal size are averaged as if equal"
_LOOPS = re.compile(r"\brange\b|batch|loader", re.IGNORECASE)
_BATCH_SIZES = (8, 10, 16, 20, 32, 50, 64, 100, 128, 256, 512)
_TOO_GOOD = (
    "So high a score usually comes of comparing predictions with predictions, not with the true "
    "labels, or of scoring a model on the rows that it was fitted on."
)


def metric(
    actual: Any,
    kind: str | Formula,
    model: Any = None,
    *,
    test: Rows | None = None,
    train: Rows | None = None,
    name: str = "Your score",
    positive: Any = 1,
    threshold: Any = None,
    digits: int | None = 2,
    percent: bool = False,
    computed: bool = True,
    must_use_model: bool = False,
    mistakes: Mapping[str, Any] | None = None,
) -> None:
    """Check that `actual` is this `kind` of score, for `model` on `test=(X, y)`.

    `kind` is a name such as "accuracy" or "mse", or a `function(y_true, y_predicted)`. The answer
    may be rounded to `digits` significant digits or more, and a percentage if `percent`. `train`
    only serves to name a mix-up. `mistakes` is as in `checks.value`. `threshold` is as in
    `checks.predictions`. Without `test`, only the form is checked. The grader also runs the
    notebook on other test rows, and the score must follow; `computed=False` allows a typed one.
    With `must_use_model`, an equal score that comes from another kind of model fails.
    """
    measure = lookup(kind, positive)
    shape(actual, (), name=name)
    number = float(rows.grid([as_array(actual)], name).real.item())
    if test is None:
        return _check_range(number, measure, percent, name)
    model = with_its_winner_fitted(model, train)
    if threshold is not None and measure.needs == "predict":
        same = functools.partial(metric, number, kind, test=test, train=train, name=name)
        rest: Any = {"positive": positive, "digits": digits, "percent": percent}
        rest |= {"mistakes": mistakes, "computed": computed, "must_use_model": must_use_model}
        return check_at(threshold, model, positive, lambda rule: same(rule, **rest))
    scores = functools.partial(_scores, measure, model, test, train)
    sources = Sources(name, number, measure.title, model, test, train)

    def gives(other: Any, pair: Rows) -> bool:
        return agrees(number, score(measure, *outcomes(measure, other, pair)), 2)

    def experiment() -> None:
        check_not_refitted(model, test, train)
        if computed:
            lab.run(follows_the_rows, scores, sources, gives)

    if lab.is_rerun():
        return experiment()
    truth, guess = outcomes(measure, model, test)
    expected = score(measure, truth, guess)
    if any(agrees(number, expected * scale, digits) for scale in (1, 100)[: 1 + percent]):
        if must_use_model and (other := other_predictor(name, sources.own_model)):
            said = f"{name} is the right number, but it is computed with `{other}`."
            raise named(ANOTHER_MODEL, Wrong(said))
        return experiment()
    wrong = Wrong(
        f"{name} is {show(number)}, but your model's {measure.title} on the {len(truth)} rows that "
        f"the question asks about is {show(expected)}."
    )
    if computed and sources.origin.is_typed:
        raise typed(wrong)
    if mistakes:
        try:
            value(number, expected, mistakes=mistakes, atol=0)
        except Wrong as own:
            if own.mistake in mistakes:
                raise named(own.mistake, wrong) from None
    if reproduced := sources.reproduced(wrong, gives):
        raise reproduced
    loops = _LOOPS.search(" ".join(sources.origin.words))
    if loops and any(agrees(number, mean, 4) for mean in _batch_means(measure, truth, guess)):
        raise named(UNEQUAL_BATCHES, wrong)
    mistaken = _mistaken_scores(measure, model, train, truth, guess)
    explained = name_mix_up(wrong, number, mistaken, computed and sources.origin.is_known)
    if is_named(explained):
        raise explained
    if misplaced := sources.misplaced(wrong):
        raise misplaced
    if sources.origin.is_known and (label := _cut_short(number, expected)):
        raise named(label, wrong)
    if is_module(model) and run_in_student_process(_is_left_in_training_mode, model):
        raise named("the network is still in training mode: call `eval()` before scoring", wrong)
    if slip := _with_slip(wrong, replace(sources, value=actual), measure, truth, guess):
        raise slip
    if other := other_predictor(name, sources.own_model):
        raise named(ANOTHER_MODEL, Wrong(f"{wrong} It uses `{other}`."))
    if explained is wrong and measure.high == 1 and expected < 0.9 and 0.98 <= number <= 1:
        raise Wrong(f"{wrong} {_TOO_GOOD}")
    raise explained


def _with_slip(
    wrong: Wrong, found: Sources, measure: Metric, truth: Any, guess: Any
) -> Wrong | None:
    """Many edits give the right score by chance, but hardly with the labels shuffled too."""

    def is_right(order: Any, result: Any) -> bool:
        return agrees(float(result), score(measure, truth[order], guess), None)

    labels, rng = found.test[1], np.random.default_rng(0)
    orders = [rng.permutation(len(truth)) for _ in range(_SHUFFLES) if tables.size_of(labels)]
    variations = [
        Variation(labels, tables.reordered(labels, order), functools.partial(is_right, order))
        for order in orders
    ]
    given, as_it_is = (*found.test, *(found.train or ())), functools.partial(is_right, slice(None))
    return with_slip(wrong, found.name, found.value, as_it_is, given, variations)


def _is_left_in_training_mode(module: Any) -> bool:
    """Whether it has a layer that is in training mode, and computes something else in that."""
    kinds = (type(each).__name__ for each in module.modules() if each.training)
    return any("Dropout" in kind or "BatchNorm" in kind for kind in kinds)


def _cut_short(number: float, expected: float) -> str:
    if number == 1:  # Many mistakes give a perfect score.
        return ""
    if any(number == round(expected, places) for places in (1, 2)):
        return "it is rounded to too few digits"
    if math.isfinite(expected) and number in (math.trunc(expected), round(expected)):
        return "it is cut to a whole number"
    return ""


def _scores(measure: Metric, model: Any, test: Rows, train: Rows | None) -> Scores:
    truth, guess = outcomes(measure, model, test)
    mistaken = functools.partial(_mistaken_scores, measure, model, train, truth, guess)
    return score(measure, truth, guess), mistaken


def name_mix_up(
    wrong: Wrong, number: float, mistaken: Iterable[tuple[str, float]], is_computed: bool = False
) -> Wrong:
    """The failure, with the first mistake that gives this number, unless that may be chance.

    Many scores are 1, or 0.75, and those are also what a student would type or guess.
    """
    is_round = abs(number) <= 1 and math.isclose(number, round(number, 2), abs_tol=1e-9)
    is_round = is_round and (not is_computed or number in (0, 1))
    for place, (label, other) in enumerate(mistaken):
        # The longer the list, the more digits it takes to rule out chance.
        if agrees(number, other, 3 if place < _LIKELIEST else 4):
            if not is_round:
                return named(label, wrong)
            if label.endswith(_ON_TRAINING_ROWS):
                return Wrong(f"{wrong} It does score {show(number)} {_ON_TRAINING_ROWS}.")
    return wrong


def _check_range(number: float, measure: Metric, percent: bool, name: str) -> None:
    high = measure.high * (100 if percent else 1)
    if not measure.low - _RTOL <= number <= high + _RTOL:
        limit = f"below {measure.low:g}" if number < measure.low else f"above {high:g}"
        message = f"{name} is {show(number)}, but the {measure.title} can't be {limit}."
        raise Wrong(message, "out of range")


def outcomes(measure: Metric, model: Any, pair: Rows) -> tuple[Any, Any]:
    """The truth and the model's guess for these rows, as the metric's formula takes them."""
    X, truth = labelled(pair, "test")
    if measure.needs == "predict":
        guess = _network_guess(measure, model, X) if is_module(model) else predict(model, X)
        require_alike(guess, truth)
        return truth, guess
    ranks_only = measure.ranks and not hasattr(model, measure.needs)
    scores = output(model, X, "decision_function" if ranks_only else measure.needs)
    guess = rows.column(scores, "The model's scores")
    classes = as_array(getattr(model, "classes_", np.unique(truth)))
    if classes is None or (classes.ndim, truth.ndim, len(guess)) != (1, 1, len(truth)):
        raise Wrong("Your model should score one label for each row.", "wrong shape")
    codes = (truth[:, None] == classes).argmax(axis=1)
    if len(classes) == 2 and classes[0] == measure.positive and rows.is_numeric(guess):
        # A model's flat scores are for its last class, and a function's for the positive one.
        flat = -1.0 * guess if hasattr(model, "classes_") else guess
        return 1 - codes, guess[:, ::-1] if guess.ndim == 2 else flat
    return codes, guess


def _network_guess(measure: Metric, module: Any, X: Any) -> Any:
    """A module's outputs are values or the scores of classes, and only the metric says which."""
    if measure.is_regression:
        return rows.column(output(module, X, "forward"), "The model's prediction")
    return rows.grid(output(module, X, "predict_proba"), "The model's scores").argmax(axis=1)


def require_alike(guess: Any, truth: Any) -> None:
    if guess.shape != truth.shape:
        message = f"The predictions have shape {guess.shape}, but the labels {truth.shape}."
        raise Wrong(message, "wrong shape")
    if rows.is_numeric(guess) != rows.is_numeric(truth):
        message = "The predictions and the labels should both be numbers, or both be text."
        raise Wrong(message, "wrong kind of prediction")


def score(measure: Metric, truth: Any, guess: Any) -> float:
    try:
        return float(measure.formula(truth, guess))
    except (TypeError, ValueError) as error:
        message = f"The {measure.title} can't be computed from your model's predictions: {error}"
        raise Wrong(message, "wrong kind of prediction") from None


def scores_of_batches(measure: Metric, truth: Any, guess: Any, cuts: Iterable[int]) -> list[float]:
    """The score of each batch between these cuts; none if there is no cut, or one has no score."""
    if cuts := list(cuts):
        with contextlib.suppress(Wrong):
            pairs = zip(np.split(truth, cuts), np.split(guess, cuts), strict=True)
            return [score(measure, *pair) for pair in pairs]
    return []


def _batch_means(measure: Metric, truth: Any, guess: Any) -> Iterator[float]:
    """The plain mean of the batches' scores, for each usual size that leaves a smaller last one."""
    for size in (each for each in _BATCH_SIZES if len(truth) % each):
        if scores := scores_of_batches(measure, truth, guess, range(size, len(truth), size)):
            yield float(np.mean(scores))


def agrees(number: float, expected: float, digits: int | None) -> bool:
    if math.isclose(number, expected, rel_tol=_RTOL, abs_tol=1e-12):
        return True
    if digits is None or not expected or not math.isfinite(expected):
        return False
    # The places that the answer shows, but no fewer than it has to keep.
    fewest = max(0, digits - 1 - math.floor(math.log10(abs(expected))))
    for places in range(fewest, fewest + 6):
        if math.isclose(number, round(number, places), rel_tol=1e-7):
            return abs(number - expected) <= 0.5 * 10.0**-places * (1 + 1e-4)
    return False


def _mistaken_scores(
    measure: Metric, model: Any, train: Rows | None, truth: Any, guess: Any
) -> Iterator[tuple[str, float]]:
    """What each known mistake would give. The model is used at once, and the formulas when read."""
    cases = [(label, formula, truth, guess) for label, formula in measure.mix_ups.items()]
    cases.insert(
        0,
        (
            "this is a percentage, not a share",
            lambda t, g: 100 * measure.formula(t, g),
            truth,
            guess,
        ),
    )
    if train is not None:
        with contextlib.suppress(Wrong):
            seen, fitted = outcomes(measure, model, train)
            every = rows.stack(seen, truth), rows.stack(fitted, guess)
            cases[:0] = [
                (f"this is the {measure.title} {_ON_TRAINING_ROWS}", measure.formula, seen, fitted),
                (f"this is the {measure.title} on all the rows", measure.formula, *every),
            ]
            counts = {"training rows": len(seen), "all the rows": len(every[0])}
            for whose, count in counts.items() if measure.is_mean else ():
                label = f"it is divided by the number of {whose}, not of the test rows"
                cases.append((label, np.divide, score(measure, truth, guess) * len(truth), count))
    best = getattr(model, "best_score_", None)
    return _worked_out([*cases, (SEARCH_SCORE, float, best)] if isinstance(best, float) else cases)


def _worked_out(cases: Iterable[tuple[Any, ...]]) -> Iterator[tuple[str, float]]:
    """A mistake that can't be made on this data is passed over."""
    for label, formula, *arguments in cases:
        with contextlib.suppress(TypeError, ValueError, IndexError, ZeroDivisionError):
            yield label, float(formula(*arguments))
