"""PyTorch's tensors, JAX's arrays and Polars' frames as simpler values, and back.

Nothing here imports one of those libraries unless the assignment does.
"""

import io
import sys
from collections.abc import Callable, Container
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np


def is_dense_tensor(value: Any) -> bool:
    """Whether it is an ordinary, dense tensor."""
    torch = sys.modules.get("torch")
    if type(value).__module__ not in ("torch", "torch.nn.parameter") or torch is None:
        return False
    dense = isinstance(value, torch.Tensor) and value.layout is torch.strided
    return dense and not (value.is_quantized or value.is_meta or value.is_nested)


def arrays(tensor: Any) -> list[Any]:
    """The tensor's numbers, and then its gradient's if it has one."""
    grad = tensor.grad if tensor.is_leaf or tensor.retains_grad else None
    parts = (part.detach() for part in (tensor, grad) if part is not None)
    # NumPy has no bfloat16.
    wide = (part.float() if "bfloat" in str(part.dtype) else part for part in parts)
    return [part.to_dense().numpy(force=True) for part in wide]


def contents(tensor: Any) -> tuple[Any, ...]:
    return tensor.requires_grad, *(array.copy() for array in arrays(tensor))


def refill(tensor: Any, requires_grad: bool, data: Any, grad: Any = None) -> None:
    def like(array: Any) -> Any:
        return sys.modules["torch"].tensor(array, dtype=tensor.dtype, device=tensor.device)

    if tensor.shape != data.shape:
        tensor.data = like(data)
    elif not np.array_equal(arrays(tensor)[0], data):
        tensor.data.copy_(like(data))
    if tensor.is_leaf:
        tensor.requires_grad = requires_grad
        tensor.grad = None if grad is None else like(grad)


def take_apart(value: Any, libraries: Container[str]) -> list[Any] | None:
    library = type(value).__module__.partition(".")[0].replace("jaxlib", "jax")
    module = sys.modules.get(library)
    if library not in libraries or module is None:
        return None
    if is_dense_tensor(value):
        kind = "parameter" if isinstance(value, module.nn.Parameter) else "tensor"
        dtype = str(value.dtype).removeprefix("torch.")
        return ["torch", kind if value.is_leaf else "computed", dtype, *contents(value)]
    if library == "torch" and type(value) is module.Size:
        return ["torch", "size", tuple(value)]
    if library == "torch" and type(value) in (module.dtype, module.device):
        return ["torch", type(value).__name__, str(value).removeprefix("torch.")]
    if library == "jax" and isinstance(value, module.Array):
        return ["jax", np.asarray(value)]
    if library == "polars" and type(value) in (module.DataFrame, module.Series):
        frame = value.to_frame() if type(value) is module.Series else value
        return ["polars", frame is value, frame.write_ipc(None).getvalue()]
    return None


def put_together(parts: list[Any], libraries: Container[str], attach: Callable[[Any], Any]) -> Any:
    """The value again. `attach` links a computed tensor to the graph that made it."""
    if parts[0] not in libraries:
        raise ValueError("not a library of this assignment")
    match parts:
        case ["torch", "size", tuple(sizes)]:
            return import_module("torch").Size(sizes)
        case ["torch", "device", str(name)]:
            return import_module("torch").device(name)
        case ["torch", "dtype", str(name)]:
            torch = import_module("torch")
            return torch.empty(0, dtype=vars(torch)[name]).dtype
        case ["torch", str(kind), str(dtype), bool(requires_grad), data, *grad]:
            torch = import_module("torch")
            tensor = torch.tensor(data, dtype=vars(torch)[dtype])
            if kind == "computed":
                return attach(tensor)
            tensor = torch.nn.Parameter(tensor, False) if kind == "parameter" else tensor
            refill(tensor, requires_grad, data, *grad)
            return tensor
        case ["jax", array]:
            return import_module("jax.numpy").asarray(array)
        case ["polars", bool(is_frame), bytes(data)]:
            frame = import_module("polars").read_ipc(io.BytesIO(data))
            return frame if is_frame else frame.to_series()
    raise ValueError("not a value that we encode")


def attached(data: Any, inputs: list[Any], gradients: Callable[[Any], list[Any]]) -> Any:
    """`data` as a tensor that was computed from `inputs`, whose gradients `gradients` gives."""
    torch = sys.modules["torch"]
    with torch.enable_grad():
        # The last input is for a result that depends only on parameters that the test hasn't seen.
        return _remote_function().apply(data, gradients, *inputs, torch.zeros(()).requires_grad_())


@cache
def _remote_function() -> Any:
    def forward(context: Any, data: Any, gradients: Any, *inputs: Any) -> Any:
        context.gradients = gradients
        return data.clone()

    def backward(context: Any, gradient: Any) -> tuple[Any, ...]:
        return None, None, *context.gradients(gradient), None

    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    return type("StudentsCode", (sys.modules["torch"].autograd.Function,), methods)


def backward(output: Any, gradient: Any, inputs: list[Any]) -> list[Any]:
    """In the student's process: go back from `output`, and hand over what `inputs` would gain."""
    before = [tensor.grad for tensor in inputs]
    for tensor in inputs:
        tensor.grad = None
    try:
        output.backward(gradient.to(output.device), retain_graph=True)
        return [tensor.grad for tensor in inputs]
    finally:
        for tensor, grad in zip(inputs, before, strict=True):
            tensor.grad = grad
