"""A training step, by what a few of them do to a model's weights."""

import copy
import itertools
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

import numpy as np

from autograder.checks.core import bans
from autograder.checks.core.calls import run
from autograder.checks.core.failure import Wrong
from autograder.checks.core.repairs import with_repair
from autograder.checks.core.torch_values import as_input_of, is_tensor, seeded, to_numpy
from autograder.checks.core.values import named
from autograder.checks.deep_learning import returned
from autograder.checks.deep_learning.evaluations import BROADCAST
from autograder.checks.deep_learning.fixed_dropout import FixedDropout
from autograder.checks.deep_learning.layers import DETACHED
from autograder.checks.deep_learning.modes import mode_matters

Loss = Callable[[Any, Any], Any]
WRONG_LOSS_RETURNED = "returns another loss"
# No student would hard-code these, so an optimizer or an update of their own shows.
_RATE, _MOMENTUM = 0.07, 0.6


def training_step(
    actual: Any,
    model: Any,
    X: Any,
    y: Any,
    *,
    loss: Loss | None = None,
    sets_mode: bool = True,
    returns_loss: bool = True,
    name: str = "",
    mistakes: Mapping[str, Loss] | None = None,
) -> None:
    """Check that `actual(model, optimizer, xb, yb)` takes one step on `loss(model(xb), yb)`.

    `model`, `X` and `y` are the test's own, and are cut into three batches. The default loss is
    the mean cross-entropy. With `sets_mode`, the model arrives in evaluation mode, and must learn
    in training mode. With `returns_loss`, that loss must come back as a float. `mistakes` maps a
    phrase to a wrong loss.
    """
    torch = import_module("torch")
    loss = loss or torch.nn.functional.cross_entropy
    X, y = as_input_of(model, X), y if is_tensor(y) else torch.tensor(np.asarray(y))
    if len(X) < 12:
        raise ValueError("checks.training_step needs 12 rows or more.")
    cuts = [len(X) // 4, 2 * len(X) // 3]
    batches = list(zip(X.tensor_split(cuts), y.tensor_split(cuts), strict=True))
    done = run(actual, [((model, batches, not sets_mode), {})], name, driver=_take_steps)
    right_moves, losses = _simulate(model, batches, loss)

    def repaired(wrong: Wrong) -> Wrong:
        return with_repair(wrong, done, 0, lambda got: _agree(got[0][0], right_moves)) or wrong

    if done.error:
        wrong = _error(done.name, done.error)
        raise repaired(wrong) if wrong.mistake == "raises an error" else wrong
    moves, events, results = done.results[0]
    if not _agree(moves, right_moves):
        wrong_losses = {**(mistakes or {}), **_wrong_losses(loss)}
        faults = _faults_of_order(events, moves) or _faults(
            moves, model, batches, loss, wrong_losses
        )
        wrong = Wrong(
            f"{done.name} does not change the weights as one step of the optimizer on the loss "
            "should.",
            "wrong update",
        )
        if not faults:
            raise repaired(wrong)
        raise Wrong(str(named("; and ".join(faults), wrong)), faults[0])
    if returns_loss:
        _check_losses(results, losses, [len(xb) for xb, _ in batches], done.name)


def _flat_weights(model: Any) -> Any:
    return np.concatenate([to_numpy(each).ravel() for each in model.parameters()])


def _take_steps(step: Any, model: Any, batches: Any, training: bool) -> tuple[Any, ...]:
    """In the student's process: how the weights moved, what the first step did, and the results."""
    optimizer = import_module("torch").optim.SGD(model.parameters(), _RATE, _MOMENTUM)
    weights = [each for each in model.parameters() if each.requires_grad]
    start, moves, results = _flat_weights(model), [], []
    events: list[list[str]] = []

    def note_step(*_: Any) -> None:
        has_gradient = any(each.grad is not None and each.grad.any() for each in weights)
        events[-1].append("step" if has_gradient else "empty step")

    optimizer.register_step_pre_hook(note_step)
    weights[-1].register_post_accumulate_grad_hook(lambda _: events[-1].append("gradient"))
    dropout = FixedDropout(model)
    with seeded(0):
        for xb, yb in batches:
            events.append([])
            model.train(training)
            with bans.watch(["torch.Tensor.backward"]) as used:
                result = step(model, optimizer, xb, yb)
            events[-1] += ["backward"] * bool(used)
            dropout.end_step()
            results.append(returned.read(result))
            moves.append(_flat_weights(model) - start)
    return np.array(moves), events[0], results


def _simulate(
    model: Any, batches: Any, loss: Loss, *, training: bool = True, zeroed: bool = True
) -> tuple[Any, list[float]]:
    """How the weights should move, and the losses. A real optimizer takes seconds to import."""
    torch = import_module("torch")
    model = copy.deepcopy(model).train(training)
    model.zero_grad()
    FixedDropout(model)
    start, moves, losses = _flat_weights(model), [], []
    speeds: dict[Any, Any] = {}
    with torch.enable_grad(), seeded(0):
        for xb, yb in batches:
            if zeroed:
                model.zero_grad()
            (value := loss(model(xb.clone()), yb)).backward()
            for weight in (each for each in model.parameters() if each.grad is not None):
                speeds[weight] = _MOMENTUM * speeds.get(weight, 0) + weight.grad
                weight.data -= _RATE * speeds[weight]
            moves.append(_flat_weights(model) - start)
            losses.append(value.item())
    return np.array(moves), losses


def _agree(moves: Any, expected: Any) -> bool:
    slack = 1e-3 * np.abs(expected).max(axis=1, keepdims=True) + 1e-6
    return moves.shape == expected.shape and bool(np.all(abs(moves - expected) <= slack))


def _error(name: str, error: str) -> Wrong:
    wrong = Wrong(f"{name} raised {error}", "raises an error")
    if "does not require grad" in error or "has no attribute 'backward'" in error:
        cause = (
            "`.item()`, `.detach()`, `argmax` and `no_grad` all cut the loss off from the weights."
        )
        return Wrong(f"{named(DETACHED, wrong)} {cause}", DETACHED)
    if "only for scalar outputs" in error:
        return named("the rows' losses are not averaged", wrong)
    return wrong


def _faults_of_order(events: list[str], moves: Any) -> list[str]:
    """What the first step left out, repeated or did out of turn."""
    steps = [event for event in events if "step" in event]
    if not steps and moves.any():
        return ["it does not use the optimizer that it is given"]
    if "gradient" not in events:
        if "backward" in events:
            return [f"{DETACHED}, so no gradient reaches the weights of the model that it is given"]
        return ["loss.backward() is never called"]
    if not steps:
        return ["optimizer.step() is never called"]
    if events.index(steps[0]) < events.index("gradient"):
        return ["optimizer.step() comes before loss.backward()"]
    if "step" not in steps:
        return ["zero_grad() comes between backward() and step(), and wipes out the gradients"]
    if len(steps) > 1 or events.count("gradient") > 1:
        return ["backward() or step() is called more than once"]
    return []


def _wrong_losses(loss: Loss) -> dict[str, Loss]:
    functional = import_module("torch").nn.functional
    return {
        "the rows' losses are summed, not averaged": lambda z, y: loss(z, y) * len(y),
        "the mean loss is divided by the batch size again": lambda z, y: loss(z, y) / len(y),
        "softmax is applied before a loss that takes logits": lambda z, y: loss(z.softmax(-1), y),
        "softmax is applied over the batch, before the loss": lambda z, y: loss(z.softmax(0), y),
        "sigmoid is applied before a loss that takes logits": lambda z, y: loss(z.sigmoid(), y),
        "the loss has the wrong sign": lambda z, y: -loss(z, y),
        "nll_loss is given logits, not log-probabilities": functional.nll_loss,
        "nll_loss is given a softmax, not its log": lambda z, y: functional.nll_loss(
            z.softmax(1), y
        ),
        BROADCAST: lambda z, y: loss(*_every_pair(z, y)),
        "the loss is the squared error": lambda z, y: functional.mse_loss(z, _targets(z, y)),
        "the loss is half the squared error, as the Huber loss is for small errors": lambda z, y: (
            functional.mse_loss(z, _targets(z, y)) / 2
        ),
        "the loss is the absolute error": lambda z, y: functional.l1_loss(z, _targets(z, y)),
        "the loss is the Huber loss": lambda z, y: functional.huber_loss(z, _targets(z, y)),
    }


def _targets(z: Any, y: Any) -> Any:
    """What the outputs should be: a regression's targets, or one-hot labels."""
    if y.numel() != z.numel():
        y = import_module("torch").nn.functional.one_hot(y, z.shape[1])
    return y.reshape(z.shape).to(z)


def _every_pair(z: Any, y: Any) -> tuple[Any, Any]:
    if not z.numel() == y.numel() == len(y):
        raise ValueError("Only a column and a flat tensor broadcast in this way.")
    return z.repeat_interleave(len(y), 0), import_module("torch").cat([y] * len(y))


def _wrong_mode(model: Any) -> str:
    kinds = set(map(mode_matters, model.modules()))
    effects = {"dropout": "dropout is off", "batch norm": "batch norm uses its running statistics"}
    effect = next((f", so {effects[kind]}" for kind in effects if kind in kinds), "")
    return f"it is not in training mode{effect}: call model.train()"


def _faults(
    moves: Any, model: Any, batches: Any, loss: Loss, wrong_losses: Mapping[str, Loss]
) -> list[str]:
    """The mistakes that, together, move the weights in just this way."""
    losses = {"": loss, **wrong_losses}
    for label, training, zeroed in itertools.product(losses, (True, False), (True, False)):
        try:
            mistaken, _ = _simulate(model, batches, losses[label], training=training, zeroed=zeroed)
        except (RuntimeError, IndexError, ValueError):  # It can't be made with these labels.
            continue
        if _agree(moves, mistaken):
            faults = {
                label: bool(label),
                "zero_grad() is not called, so the gradients of earlier steps add up": not zeroed,
                _wrong_mode(model): not training,
            }
            return [fault for fault, is_made in faults.items() if is_made]
    return []


def _check_losses(results: list[Any], losses: list[float], sizes: list[int], name: str) -> None:
    found = np.array([returned.number(each, name) for each in results])
    if not (agree := np.isclose(found, losses, rtol=1e-3, atol=1e-4)).all():
        at = int(agree.argmin())
        is_sum = np.allclose(found, np.multiply(losses, sizes), rtol=1e-3)
        other = "not the loss that was differentiated, from before the update"
        which = "the sum, not the mean" if is_sum else other
        raise Wrong(
            f"{name} takes the right step, but returns {found[at]:.5g} where the loss of that "
            f"step is {losses[at]:.5g}: that is {which}.",
            WRONG_LOSS_RETURNED,
        )
    returned.require_float(results[0], name)
