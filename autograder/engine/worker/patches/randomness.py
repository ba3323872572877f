"""Makes unseeded randomness give the same numbers on every run, so no grade depends on luck."""

import os
import random
import sys
from multiprocessing import current_process
from multiprocessing.util import register_after_fork
from typing import Any

import numpy as np

from autograder.engine.worker.patches.on_import import on_import

_real_seed = random.Random.seed


class Randomness:
    """Takes the place of the operating system's entropy."""

    def __init__(self) -> None:
        self.entropy = random.Random(0)
        self.torch_seed = 0

    def install(self) -> None:
        entropy = self.entropy

        def seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
            _real_seed(generator, entropy.getrandbits(64) if a is None else a, version)

        random.Random.seed = seed  # type: ignore[method-assign, assignment]
        random.seed = vars(random)["_inst"].seed
        # `secrets`, SystemRandom and NumPy's unseeded generators all draw from these.
        os.urandom = vars(random)["_urandom"] = entropy.randbytes
        register_after_fork(self, Randomness._reseed_after_fork)
        on_import("torch", self._seed_torch)

    def _reseed_after_fork(self) -> None:
        # The workers of a pool must not all draw the same numbers.
        self.entropy.seed(f"{self.entropy.getrandbits(64)} {current_process()._identity}")
        random.seed()

    def restart(self, start: int) -> None:
        self.entropy.seed(f"autograder {start}")
        seed_global_generators(self.entropy.getrandbits(32))
        self.torch_seed = random.Random(f"torch {start}").getrandbits(32)
        if torch := sys.modules.get("torch"):
            self._seed_torch(torch)

    def _seed_torch(self, torch: Any) -> None:
        # `torch.manual_seed` also notes a traceback for each kind of device, which is slow.
        torch.default_generator.manual_seed(self.torch_seed)


class Seedings:
    """Notes which global generators a test seeds, so that the student's can follow."""

    def __init__(self) -> None:
        self.seeded: set[str] = set()

    def install(self) -> None:
        self._watch("random", random, "seed")
        self._watch("numpy", np.random, "seed")
        on_import("torch", lambda torch: self._watch("torch", torch, "manual_seed"))

    def take(self) -> set[str]:
        taken, self.seeded = self.seeded, set()
        return taken

    def _watch(self, library: str, module: Any, name: str) -> None:
        real = getattr(module, name)

        def seed(*arguments: Any, **keywords: Any) -> Any:
            self.seeded.add(library)
            return real(*arguments, **keywords)

        # A test's function that uses it then goes to the student's process with theirs.
        seed.__module__, seed.__qualname__ = module.__name__, name
        setattr(module, name, seed)


def seed_global_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
