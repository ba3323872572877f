"""Copies of a reference network that have the weights of a student's."""

import copy
import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from autograder.checks.deep_learning.network_facts import LAST, both_signs, weights_in_use


def sizes(weight: Any) -> tuple[int, ...]:
    """Its shape, whichever way round a matrix is kept, and whether or not a bias is a row."""
    return tuple(sorted(size for size in weight.shape if size > 1))


@dataclass(frozen=True)
class Pairing:
    """The student's weights, in the order of their use, and the biases that either may lack."""

    X: Any
    theirs: list[Any]
    # By position among `theirs`, where they are zeros; and by name in the reference.
    their_idle: Collection[int]
    our_idle: Collection[str]

    def twins(self, network: Any) -> Iterator[tuple[Any, Any]]:
        """A copy, and what it computes, for each way in which the weights fit."""
        names = {id(each): name for name, each in network.named_parameters()}
        used = {
            names[id(each)]: each
            for each in weights_in_use(network, self.X)[0]
            if id(each) in names
        }
        # A square matrix fits both ways round.
        is_square = any(each.ndim == 2 and len(each) == each.shape[1] for each in self.theirs)
        for skipped, left_out, flips in itertools.product(
            [(), self.their_idle] if self.their_idle else [()],
            [(), self.our_idle] if self.our_idle else [()],
            [False, True] if is_square else [False],
        ):
            ours = {name: sizes(each) for name, each in used.items() if name not in left_out}
            theirs = {at: sizes(each) for at, each in enumerate(self.theirs) if at not in skipped}
            if sorted(ours.values()) == sorted(theirs.values()):
                # Sorting keeps the weights of one size in the order of their use.
                pairs = zip(
                    sorted(ours, key=ours.__getitem__),
                    sorted(theirs, key=theirs.__getitem__),
                    strict=True,
                )
                yield self._twin(network, dict(pairs), flips)

    def _twin(self, network: Any, positions: dict[str, int], flips: bool) -> tuple[Any, Any]:
        twin, last = copy.deepcopy(network), []
        for name, weight in twin.named_parameters():
            if name not in positions:
                if name in self.our_idle:
                    weight.data.zero_()
                continue
            found = self.theirs[positions[name]]
            if found.ndim == 2 and (flips or found.shape != weight.shape):
                found = found.T if found.T.shape == weight.shape else found
            weight.data.copy_(weight.new_tensor(found.copy()).reshape(weight.shape))
            if positions[name] >= len(self.theirs) - LAST:
                last.append(weight)
        return twin, both_signs(twin, last, self.X)
