"""Makes unseeded randomness give the same numbers on every run, so no grade depends on luck."""

import os
import random
import sys
from multiprocessing import current_process
from multiprocessing.util import register_after_fork
from typing import Any

import numpy as np

_real_seed = random.Random.seed


class Randomness:
    """Takes the place of the operating system's entropy."""

    def __init__(self) -> None:
        self.entropy = random.Random(0)

    def install(self) -> None:
        entropy = self.entropy

        def seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
            _real_seed(generator, entropy.getrandbits(64) if a is None else a, version)

        random.Random.seed = seed  # type: ignore[method-assign, assignment]
        random.seed = vars(random)["_inst"].seed
        # `secrets`, SystemRandom and NumPy's unseeded generators all draw from these.
        os.urandom = vars(random)["_urandom"] = entropy.randbytes
        register_after_fork(self, Randomness._reseed_after_fork)

    def _reseed_after_fork(self) -> None:
        # The workers of a pool must not all draw the same numbers.
        self.entropy.seed(f"{self.entropy.getrandbits(64)} {current_process()._identity}")
        random.seed()

    def restart(self, start: int) -> None:
        self.entropy.seed(f"autograder {start}")
        seed_global_generators(self.entropy.getrandbits(32))
        if torch := sys.modules.get("torch"):
            torch.manual_seed(self.entropy.getrandbits(32))


def seed_global_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
