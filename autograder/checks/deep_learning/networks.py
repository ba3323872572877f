"""A network's architecture, by what it computes when a reference has the same weights."""

import copy
import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from autograder.checks.core.blanks import returns_nothing
from autograder.checks.core.calls import run
from autograder.checks.core.failure import Wrong
from autograder.checks.core.torch_values import as_input_of, forward
from autograder.checks.core.values import named
from autograder.checks.deep_learning.dropout import alike, check_training_mode
from autograder.checks.deep_learning.network_facts import (
    evaluated,
    idle_biases,
    observe,
    start_afresh,
    tracks_statistics,
    training_draws,
    weights_in_use,
)
from autograder.checks.deep_learning.network_mistakes import (
    NO_BIAS,
    mistaken_endings,
    mistaken_networks,
    norm_name,
)
from autograder.checks.deep_learning.twins import Pairing, sizes

NOT_NEW = "the network is not new"


def network(actual: Any, reference: Any, X: Any, *, name: str = "Your network") -> None:
    """Check that `actual` is a network like the module `reference`, however it is written.

    `actual` is a module, or a class or function that makes a new one at each call. `X` is a batch
    of a few inputs. Given the same weights, both must compute the same in evaluation mode, and
    vary alike in training mode. Every weight must be registered, and get a gradient.
    """
    reference = copy.deepcopy(reference)
    X = as_input_of(reference, X)
    done = run(actual, [((X,), {})], name, driver=observe)
    if done.error:
        said = f"Making {_inside(name)} and running it on a batch of shape {tuple(X.shape)} raised"
        wrong = Wrong(f"{said} {done.error}", "raises an error")
        if "shapes cannot be multiplied" in done.error:
            raise named("the sizes of the layers don't fit together", wrong)
        raise wrong
    facts = done.results[0]
    _check_form(facts, name)
    forward(reference, X)
    ours = weights_in_use(reference, X)[0]
    start_afresh(reference, ours)
    idle = {id(ours[at]) for at in idle_biases(reference, ours, X)}
    idle_names = [path for path, each in reference.named_parameters() if id(each) in idle]
    pairing = Pairing(X, facts["weights"], facts["idle"], idle_names)
    twins = list(pairing.twins(reference))
    if not twins:
        raise _wrong_sizes(facts, reference, pairing, name)
    if facts["stuck"] > sum(not each.requires_grad for each in ours):
        raise Wrong(
            f"No gradient reaches some weights of {_inside(name)}: they are frozen, or detached.",
            "some weights can't learn",
        )
    twin = next((each for each, output in twins if _agree(facts["evaluated"][0], output)), None)
    if twin is None:
        raise _wrong_outputs(facts, reference, pairing, name)
    if not facts["tracks"] and tracks_statistics(twin, X):
        raise Wrong(
            f"{name} has a batch norm whose running statistics do not change in training mode, so "
            "evaluation mode would use the ones that it started with.",
            "the running statistics never move",
        )
    check_training_mode(facts["draws"], twin, X, name)
    if facts["shared"]:
        raise Wrong(
            f"Two calls of {_inside(name)} give the same weights, so training one network would "
            "change the other. Make new layers in each call.",
            NOT_NEW,
        )


def _inside(name: str) -> str:
    """The name, for the middle of a sentence."""
    return f"y{name[1:]}" if name.startswith("Your ") else name


def _check_form(facts: dict[str, Any], name: str) -> None:
    if facts.get("instead") == "None":
        raise returns_nothing(f"What {_inside(name)} returns")
    if "instead" in facts:
        message = f"{name} should give an instance of `nn.Module`, not {facts['instead']}."
        raise Wrong(message, "wrong type")
    if facts.get("output") == "None":
        raise returns_nothing(f"What the `forward` of {_inside(name)} returns")
    if "output" in facts:
        raise Wrong(
            f"The output of {_inside(name)} should be a tensor, not {facts['output']}.",
            "wrong type",
        )
    if "unregistered" in facts:
        raise Wrong(
            f"{name} has weights that are not registered in its `parameters()`, so no optimizer "
            "would train them. Make layers in `__init__`, not in `forward`. Keep a list of them in "
            "an `nn.ModuleList`, and a tensor in an `nn.Parameter`.",
            "weights are not registered",
        )


def _wrong_sizes(facts: dict[str, Any], reference: Any, pairing: Pairing, name: str) -> Wrong:
    def listed(weights: list[Any]) -> str:
        return ", ".join(str(tuple(each.shape)) for each in weights)

    theirs, ours = pairing.theirs, weights_in_use(reference, pairing.X)[0]
    said = f"The layers of {_inside(name)} that run have weights of shape {listed(theirs)}, "
    wrong = Wrong(f"{said}but should have {listed(ours)}.", "wrong weights")
    if labels := _mistakes(facts, reference, pairing):
        return _with_labels(labels, wrong)
    label = _mistake_in_sizes(theirs, ours, reference)
    return named(label, wrong) if label else wrong


def _mistake_in_sizes(theirs: list[Any], ours: list[Any], reference: Any) -> str:
    """What the sizes alone show, if anything."""
    # The second test also counts the weights of a layer that has a single output.
    for is_matrix in (lambda each: len(sizes(each)) > 1, lambda each: each.ndim > 1):
        mine, right = (Counter(map(sizes, filter(is_matrix, each))) for each in (theirs, ours))
        if mine.total() < right.total():
            return "a layer is missing"
        if mine.total() > right.total() and len(theirs) > len(ours):
            return "there is an extra layer"
        if mine.total() == right.total() and mine != right:
            return "a layer has the wrong size"
    # Only vectors differ, and a norm's scale and shift look just like biases.
    layers = list(reference.modules())
    if len(theirs) < len(ours) and not any(map(norm_name, layers)):
        return NO_BIAS
    has_every_bias = all(getattr(each, "bias", True) is not None for each in layers)
    return "there is an extra layer" if len(theirs) > len(ours) and has_every_bias else ""


def _agree(found: Any, expected: Any) -> bool:
    slack = 1e-4 * np.abs(expected).max()
    return found.shape == expected.shape and np.allclose(found, expected, rtol=0, atol=slack)


def _wrong_outputs(facts: dict[str, Any], reference: Any, pairing: Pairing, name: str) -> Wrong:
    (found, again), expected = facts["evaluated"], evaluated(reference, pairing.X)
    if (shape := found.shape[1:]) != expected.shape:
        said = f"For {len(expected)} rows, the output of {_inside(name)} has shape {shape}"
        return Wrong(f"{said}, but should have shape {expected.shape}.", "wrong shape")
    if np.isfinite(found).all() and not _agree(found, again):
        return Wrong(
            f"{name} is still random after `eval()`. Make `nn.Dropout` in `__init__`, or pass "
            "`training=self.training` to the dropout function.",
            "dropout stays on in evaluation mode",
        )
    said = f"{name} has weights of the right sizes, but computes something else with them."
    if labels := _mistakes(facts, reference, pairing):
        return _with_labels(labels, Wrong(said))
    advice = "Compare each step of its forward pass with the question, in order."
    return Wrong(f"{said} {advice}", "computes something else")


def _with_labels(labels: list[str], wrong: Wrong) -> Wrong:
    return Wrong(str(named("; ".join(labels), wrong)), labels[0])


def _mistakes(facts: dict[str, Any], reference: Any, pairing: Pairing) -> list[str]:
    """The mistakes with which the reference would compute the same as the student's network."""
    first: list[str] = []
    for labels, twin, output in _mistaken_outputs(reference, pairing):
        if _agree(facts["evaluated"][0], output):
            first = first or labels
            # A new batch norm does nothing in evaluation mode, so only training shows if it ran.
            if "norm" not in first[0] or alike(facts["draws"], training_draws(twin, pairing.X, 5)):
                return labels
    return first


def _mistaken_outputs(reference: Any, pairing: Pairing) -> Iterator[tuple[list[str], Any, Any]]:
    variants = (([label], each) for label, each in mistaken_networks(reference, pairing.X))
    for labels, variant in itertools.chain([([], reference)], variants):
        try:
            outputs = list(pairing.twins(variant))
        except Exception:  # This mistake can't be made in this network.
            continue
        for twin, output in outputs:
            if labels:
                yield labels, twin, output
            for ending, ended in mistaken_endings(output):
                yield [*labels, ending], twin, ended
