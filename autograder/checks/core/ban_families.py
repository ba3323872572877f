"""What else a ban covers in PyTorch and JAX, which offer one operation under several names."""

import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

AUTOGRAD = "autograd"
# Their public modules hold functions that are defined elsewhere, and mostly compiled.
LIBRARIES = ("torch", "jax")
_DIFFERENTIATION = (
    *("torch.autograd", "autograd"),
    # These also see a function that `jax.grad` made earlier.
    *(f"jax._src.interpreters.ad.{name}" for name in ("JVPTrace", "LinearizeTrace")),
    *(f"jax.{name}" for name in ("grad", "value_and_grad", "vjp", "jvp", "jacfwd", "jacrev")),
)
# These take no derivative: `no_grad` is here, and optimizers and loaders call the profiler.
NOT_DIFFERENTIATION = tuple(
    f"torch.autograd.{name}" for name in ("grad_mode", "profiler", "anomaly_mode", "variable")
)
_TORCH_HOMES = (
    *("torch", "torch.Tensor", "torch.nn.functional"),
    *("torch.special", "torch.linalg", "torch._C._nn"),
)


def family(name: str) -> list[str]:
    """The name, and the others that mean the same. Some may not exist."""
    if name == AUTOGRAD:
        return list(_DIFFERENTIATION)
    home, _, last = name.rpartition(".")
    nn = sys.modules.get("torch.nn")
    if nn is None or home not in _TORCH_HOMES or not last.islower() or name in sys.modules:
        return [name]
    word = last.replace("_", "")
    classes = [f"torch.nn.{each}" for each in vars(nn) if each.lower() in (word, f"{word}loss")]
    functions = [f"{each}.{last}{end}" for each in _TORCH_HOMES for end in ("", "_", "_loss")]
    return list(dict.fromkeys([name, *functions, *classes]))


def exported(module: ModuleType) -> Iterator[Any]:
    """The functions that one of these libraries' modules offers, wherever it defines them."""
    library = module.__name__.partition(".")[0]
    for name, member in list(vars(module).items()) if library in LIBRARIES else ():
        if callable(member) and not isinstance(member, type) and not name.startswith("_"):
            home = str(getattr(member, "__module__", ""))
            # A function in Python that torch's module merely imports is not what it offers.
            if home.startswith(library) and (library == "jax" or not hasattr(member, "__code__")):
                yield member
