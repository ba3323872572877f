"""The classic mistakes of PyTorch code: in a network, a loss, a training step or an evaluation."""

import ast
from collections.abc import Iterator

from autograder.audit.mutation import Mutation
from autograder.audit.solution_code import Site, callee, changed

_NEEDED_CALLS = {
    "zero_grad": "the gradients are not zeroed",
    "backward": "no backward pass",
    "step": "no step of the optimizer",
    "train": "training mode is not set",
    "eval": "evaluation mode is not set",
}
_OTHER_ACTIVATION = {
    **dict.fromkeys(("ReLU", "GELU", "LeakyReLU", "SiLU", "Sigmoid"), "Tanh"),
    **dict.fromkeys(("relu", "gelu", "leaky_relu", "silu"), "tanh"),
    "Tanh": "ReLU",
}
_OPTIONAL_LAYERS = frozenset(
    {"Dropout", "Dropout1d", "Dropout2d", "BatchNorm1d", "BatchNorm2d", "LayerNorm"}
    | {"dropout", *_OTHER_ACTIVATION}
)
_LOSSES = frozenset({"cross_entropy", "nll_loss", "mse_loss", "binary_cross_entropy_with_logits"})
_LOSS_CLASSES = frozenset({"CrossEntropyLoss", "NLLLoss", "MSELoss", "BCEWithLogitsLoss"})
_IMPORT = "import torch\n"


def _code(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def _method(value: ast.expr, name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(value, name, ast.Load()), list(arguments), [])


def call_left_out(site: Site) -> Iterator[Mutation]:
    match site.node:
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr=name, value=owner), args=[])):
            if name in _NEEDED_CALLS:
                yield Mutation(_NEEDED_CALLS[name], {site.node: ast.Pass()})
            if name == "backward":
                cut_off = _method(_method(owner, "detach"), "requires_grad_")
                yield Mutation("the graph is detached", {owner: cut_off})


def loss_changed(site: Site) -> Iterator[Mutation]:
    node, name = site.node, callee(site.node)
    if not isinstance(node, ast.Call):
        return
    # A bare `cross_entropy` may be the notebook's own, which takes no options.
    is_torchs = name in _LOSS_CLASSES or (name in _LOSSES and isinstance(node.func, ast.Attribute))
    if is_torchs and all(keyword.arg != "reduction" for keyword in node.keywords):
        keywords = [*node.keywords, ast.keyword("reduction", ast.Constant("sum"))]
        yield Mutation("a sum for a mean", {node: changed(node, keywords=keywords)})
    if name in ("cross_entropy", "criterion", "loss_fn") and len(node.args) == 2:
        squashed = _method(node.args[0], "softmax", ast.Constant(-1))
        yield Mutation("softmax before cross-entropy", {node.args[0]: squashed})


def layer_changed(site: Site) -> Iterator[Mutation]:
    node, name = site.node, callee(site.node)
    if not isinstance(node, ast.Call):
        return
    is_class = name[:1].isupper()
    if name in _OPTIONAL_LAYERS and is_class:
        yield Mutation("a layer left out", {node: _code("torch.nn.Identity()")}, _IMPORT)
    elif name in _OPTIONAL_LAYERS and node.args:
        yield Mutation("a layer left out", {node: node.args[0]})
    if name in _OTHER_ACTIVATION and len(node.args) == (not is_class):
        other = _code(f"torch.{'nn.' * is_class}{_OTHER_ACTIVATION[name]}")
        yield Mutation("another activation", {node: ast.Call(other, node.args, [])}, _IMPORT)
    if name == "Sequential" and node.args and callee(node.args[-1]) == "Linear":
        layers = [*node.args, _code("torch.nn.Softmax(-1)")]
        yield Mutation("softmax on the logits", {node: changed(node, args=layers)}, _IMPORT)
    if name == "ModuleList" and len(node.args) == 1:
        yield Mutation("weights not registered", {node: ast.Call(_code("list"), node.args, [])})
    if name == "Parameter" and len(node.args) == 1:
        yield Mutation("weights not registered", {node: _method(node.args[0], "requires_grad_")})


def made_unstable(site: Site) -> Iterator[Mutation]:
    mistake, name = "not safe for large inputs", callee(site.node)
    match site.node:
        case ast.BinOp(op=ast.Sub(), left=left, right=right):
            parts = list(ast.walk(right))
            of_itself = ast.dump(left) in map(ast.dump, parts)
            by_row = any(getattr(part, "arg", "") in ("keepdim", "keepdims") for part in parts)
            if of_itself and by_row and any(callee(part) in ("max", "amax") for part in parts):
                yield Mutation(mistake, {site.node: left})
        case ast.Call(func=ast.Attribute() as func) as node if name == "log_softmax":
            plain = changed(node, func=changed(func, attr="softmax"))
            assert isinstance(plain, ast.expr)
            yield Mutation(mistake, {node: _method(plain, "log")})


NETWORK_MISTAKES = (call_left_out, loss_changed, layer_changed, made_unstable)
