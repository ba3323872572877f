"""A function that scores a network: in which mode it runs it, and what it leaves changed."""

import contextlib
import copy
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

import numpy as np

from autograder.checks.core.calls import run
from autograder.checks.core.failure import Wrong
from autograder.checks.core.repairs import with_repair
from autograder.checks.core.torch_values import as_input_of, is_tensor, seeded
from autograder.checks.core.values import named
from autograder.checks.deep_learning import returned
from autograder.checks.deep_learning.modes import mode_matters
from autograder.checks.metrics.formulas import Formula, Metric, lookup
from autograder.checks.metrics.reported import (
    UNEQUAL_BATCHES,
    agrees,
    outcomes,
    score,
    scores_of_batches,
)

BROADCAST = "a column is compared with a flat tensor, which broadcasts to every pair of rows"


def evaluation(
    actual: Any, model: Any, X: Any, y: Any, *, kind: str | Formula = "accuracy", name: str = ""
) -> None:
    """Check that `actual(model, X, y)` returns this `kind` of score as a float.

    `model`, `X` and `y` are the test's own. The model arrives in training mode, and must have a
    dropout or batch-norm layer. Those must run in evaluation mode, and no weight may change.
    """
    if not any(map(mode_matters, model.modules())):
        raise ValueError("checks.evaluation needs a model with a dropout or batch-norm layer.")
    measure, X = lookup(kind, 1), as_input_of(model, X)
    y = y if is_tensor(y) else import_module("torch").tensor(np.asarray(y))
    parts = [(X[:count], y[:count]) for count in (len(X), len(X) * 2 // 3, len(X) // 3)]
    calls: Any = [((model, *part), {}) for part in parts]
    done = run(actual, calls, name, driver=_evaluate)

    def are_right(results: Mapping[int, Any]) -> bool:
        scores = {at: score(measure, *outcomes(measure, model, parts[at])) for at in results}
        return all(agrees(results[at][0][0], scores[at], None) for at in results)

    for part, (result, in_training, changed, sizes) in zip(parts, done.results, strict=False):
        _check_model_use(in_training, changed, done.name)
        truth, guess = outcomes(measure, model, part)
        number, expected = returned.number(result, done.name), score(measure, truth, guess)
        if not agrees(number, expected, None):
            wrong = Wrong(
                f"On {len(truth)} rows, {done.name} returns {number:.5g}, but the model's "
                f"{measure.title} is {expected:.5g}."
            )
            mistaken = _mistaken_scores(measure, truth, guess, sizes)
            label = next((label for label, other in mistaken if agrees(number, other, None)), "")
            if label := label or _wrong_rows(sizes, len(truth)):
                raise named(label, wrong)
            raise with_repair(wrong, done, 0, are_right) or wrong
    if done.error:
        wrong = Wrong(f"{done.name} raised {done.error}", "raises an error")
        raise with_repair(wrong, done, len(done.results), are_right) or wrong
    returned.require_float(done.results[0][0], done.name)


def _evaluate(evaluate: Any, model: Any, X: Any, y: Any) -> tuple[Any, ...]:
    """In the student's process: the result, what ran in training mode, any change, the batches."""
    in_training, sizes = set(), []
    layers = [each for each in model.modules() if mode_matters(each)]

    def note_mode(layer: Any, _: Any) -> None:
        if layer.training:
            in_training.add(mode_matters(layer))

    for layer in layers:
        layer.register_forward_pre_hook(note_mode)
    layers[0].register_forward_pre_hook(
        lambda _, x: sizes.append(len(x[0]) if x[0].ndim > 1 else 1)
    )
    before = copy.deepcopy(model.train().state_dict())
    with seeded(0):
        result = returned.read(evaluate(model, X, y))
    after = model.state_dict()
    changed = any(not before[key].equal(after[key].to(before[key])) for key in before)
    return result, sorted(in_training), changed, sizes


def _check_model_use(in_training: list[str], changed: bool, name: str) -> None:
    if changed and "batch norm" not in in_training:
        message = f"{name} changes the model's weights. Evaluating must not train it."
        raise Wrong(message, "evaluation changes the weights")
    if in_training:
        raise Wrong(
            f"{name} runs the model in training mode, with {' and '.join(in_training)} still on. "
            "Call `model.eval()` first: `torch.no_grad()` does not change the mode.",
            f"{in_training[0]} is left in training mode",
        )


def _mistaken_scores(
    measure: Metric, truth: Any, guess: Any, sizes: list[int]
) -> Iterator[tuple[str, float]]:
    right = score(measure, truth, guess)
    yield "this is a percentage, not a share", 100 * right
    yield "this is a total over the rows, not divided by their number", right * len(truth)
    cuts = np.cumsum(sizes)[:-1] if sum(sizes) == len(truth) else ()
    if scores := scores_of_batches(measure, truth, guess, cuts):
        yield UNEQUAL_BATCHES, float(np.mean(scores))
        yield "this is the score of the last batch alone", scores[-1]
    for label, formula in measure.mix_ups.items():
        with contextlib.suppress(TypeError, ValueError, IndexError, ZeroDivisionError):
            yield label, float(formula(truth, guess))
    if truth.ndim == 1:
        each_with_all = np.repeat(truth, len(truth)), np.tile(guess, len(truth))
        yield BROADCAST, score(measure, *each_with_all)
    yield from (("the score is rounded", round(right, places)) for places in range(1, 6))
    yield "the score is rounded down to a whole number, as by `//`", float(int(right))


def _wrong_rows(sizes: list[int], count: int) -> str:
    if not sizes:
        return "it does not run the model that it is given"
    return "" if sum(sizes) % count == 0 else "it does not score just the rows that it is given"
