"""Each valid way of writing a piece of PyTorch passes, and each classic mistake is named."""

import itertools
import re

import pytest

from autograder import checks

torch = pytest.importorskip("torch")
nn, F = torch.nn, torch.nn.functional
DRAWS = torch.Generator().manual_seed(0)
X, Y = torch.randn(90, 6, generator=DRAWS), torch.randint(3, (90,), generator=DRAWS)


def verdict(says, check, *arguments, **options):
    if not says:
        return check(*arguments, **options)
    with pytest.raises(checks.Wrong, match=re.escape(says)):
        return check(*arguments, **options)


def stack(*middle, first=(), last=()):
    return nn.Sequential(*first, nn.Linear(6, 8), *middle, nn.Linear(8, 3), *last)


class Own(nn.Module):
    def __init__(self, middle):
        super().__init__()
        self.out, self.unused, self.hidden = nn.Linear(8, 3), nn.ReLU(), nn.Linear(6, 8)
        self.middle = middle

    def forward(self, x):
        return self.out(self.middle(self.hidden(x), self.training))


RELU, DROP = nn.ReLU(), nn.Dropout(0.2)
NETWORKS = [
    (lambda: stack(RELU, DROP), ""),
    (stack(DROP, nn.ReLU(inplace=True), first=[nn.Flatten()]), ""),
    (lambda: Own(lambda h, on: F.dropout(h.clamp(min=0), 0.2, on)), ""),
    (lambda: Own(lambda h, on: h.relu() * ((torch.rand_like(h) < 0.8) / 0.8 if on else 1)), ""),
    (lambda: Own(lambda h, on: F.dropout(h, 0.2, on)), "ReLU activation is missing"),
    (lambda: Own(lambda h, on: F.dropout(h.relu(), 0.2)), "still random after `eval()`"),
    (lambda: Own(lambda h, on: F.dropout(h.relu().detach(), 0.2, on)), "No gradient reaches"),
    (lambda: Own(lambda h, on: nn.Linear(8, 8)(h)), "not registered"),
    (lambda: Own(lambda h, on: h.relu() * (torch.rand_like(h) < 0.8 if on else 1)), "scale up"),
    (lambda: stack(RELU), "dropout is missing"),
    (lambda: stack(RELU, nn.Dropout(0.25)), "about 0.25"),
    (lambda: stack(RELU, nn.Dropout(0.8)), "about 0.8"),
    (lambda: stack(RELU, first=[DROP]), "before the first layer"),
    (lambda: stack(RELU, last=[DROP]), "after the last layer"),
    (lambda: stack(nn.LeakyReLU(), DROP), "is LeakyReLU, not ReLU"),
    (lambda: stack(RELU, DROP, last=[nn.Softmax(1)]), "ends with a softmax"),
    (lambda: stack(DROP, last=[RELU]), "never runs; it ends with a ReLU"),
    (lambda: stack(RELU, DROP, nn.Linear(8, 8)), "extra layer"),
    (lambda: nn.Sequential(nn.Linear(6, 9), RELU, nn.Linear(9, 3)), "wrong size"),
    (lambda: nn.Sequential(nn.Linear(6, 9), RELU, nn.Linear(8, 3)), "don't fit"),
    (lambda: Own, "not a class"),
    (lambda: [RELU], "not a list"),
    (3, "can be called"),
    (None, "missing"),
]


@pytest.mark.parametrize(("answer", "says"), NETWORKS)
def test_network(answer, says):
    verdict(says, checks.network, answer, stack(RELU, DROP), X[:5])


def test_a_convolutional_network_with_batch_norm_is_judged_and_left_as_it_was():
    def make(*middle):
        return nn.Sequential(nn.Conv2d(1, 2, 3), *middle, nn.Flatten(), nn.Linear(8, 8))

    pictures = torch.randn(4, 1, 4, 4, generator=DRAWS)
    reference, answer = (make(nn.BatchNorm2d(2), RELU, nn.Dropout2d(0.3)) for _ in range(2))
    before = {key: value.clone() for key, value in answer.state_dict().items()}
    checks.network(answer, reference, pictures)
    assert all(before[key].equal(value) for key, value in answer.state_dict().items())
    with pytest.raises(checks.Wrong):
        checks.network(make(RELU, nn.BatchNorm2d(2), nn.Dropout2d(0.3)), reference, pictures)


def mistake(check, *arguments, **options):
    try:
        check(*arguments, **options)
    except checks.Wrong as wrong:
        assert " Your " not in str(wrong)
        return wrong.mistake
    return ""


def cnn(*middle, **convolution):
    first = nn.Conv2d(1, 4, 3, padding=1, **convolution)
    return nn.Sequential(first, *middle, nn.Flatten(), nn.Linear(16, 3))


def regressor(*middle, bias=True, last=()):
    return nn.Sequential(nn.Linear(6, 8, bias), *middle, nn.Linear(8, 1), *last)


class OwnNorm(nn.Module):
    """Its statistics are not registered."""

    def __init__(self, mode=None):
        super().__init__()
        self.scale, self.shift = nn.Parameter(torch.ones(8)), nn.Parameter(torch.zeros(8))
        self.mean, self.variance, self.mode = torch.zeros(8), torch.ones(8), mode

    def forward(self, x):
        mode = self.training if self.mode is None else self.mode
        return F.batch_norm(x, self.mean, self.variance, self.scale, self.shift, mode)


BN1, BN2, POOL = nn.BatchNorm1d, nn.BatchNorm2d, nn.MaxPool2d(2)
OWN_STATISTICS = "the batch norm uses the batch's own statistics in evaluation mode"
NO_NORM, STILL = "the batch norm is missing, or never runs", "the running statistics never move"
CNNS = [
    (cnn(BN2(4), POOL, RELU), ""),
    (cnn(BN2(4), RELU, POOL, bias=False), ""),
    (cnn(BN2(4, momentum=0.01), RELU, POOL), ""),
    (cnn(BN2(4, momentum=0.0), RELU, POOL), STILL),
    (cnn(BN2(4, track_running_stats=False), RELU, POOL), OWN_STATISTICS),
    (cnn(nn.GroupNorm(2, 4), RELU, POOL), "group norm is used in place of batch norm"),
    (cnn(nn.LayerNorm([4, 4, 4]), RELU, POOL), "layer norm is used in place of batch norm"),
    (cnn(BN2(4), RELU, nn.AvgPool2d(2)), "average pooling is used in place of max pooling"),
    (cnn(BN2(4), RELU, stride=2), "a stride is used in place of pooling"),
    (cnn(BN2(4), RELU, nn.LPPool2d(2, 2)), "computes something else"),
    (cnn(BN2(4), RELU), "the sizes of the layers don't fit together"),
]


@pytest.mark.parametrize(("answer", "phrase"), CNNS)
def test_norms_and_pooling(answer, phrase):
    pictures = X[:16, :4].reshape(4, 1, 4, 4)
    assert mistake(checks.network, answer, cnn(BN2(4), RELU, POOL), pictures) == phrase


REGRESSORS = [
    (regressor(OwnNorm(), RELU), ""),
    (regressor(OwnNorm(), RELU, bias=False), ""),
    (regressor(OwnNorm(True), RELU), OWN_STATISTICS),
    (regressor(OwnNorm(False), RELU), STILL),
    (regressor(RELU), NO_NORM),
    (regressor(RELU, bias=False), NO_NORM),
    (regressor(nn.Tanh()), "wrong weights"),
    (regressor(BN1(8, affine=False), RELU), "the batch norm has no scale and shift to learn"),
    (regressor(nn.LayerNorm(8), RELU), "layer norm is used in place of batch norm"),
    (regressor(RELU, BN1(8)), "the batch norm comes after the activation, not before it"),
    (regressor(BN1(8), nn.Tanh(), bias=False), "the activation is Tanh, not ReLU"),
    (
        regressor(BN1(8), RELU, last=[RELU]),
        "it ends with a ReLU, which does not belong on the output",
    ),
    (regressor(BN1(8), RELU)[:-1], "a layer is missing"),
    (nn.Sequential(nn.Linear(6, 8), BN1(8), RELU, nn.Linear(8, 1, False)), "a bias is missing"),
]


@pytest.mark.parametrize(("answer", "phrase"), REGRESSORS)
def test_a_regression_network_with_batch_norm(answer, phrase):
    assert mistake(checks.network, answer, regressor(BN1(8), RELU), X[:8]) == phrase


@pytest.mark.parametrize("width", [4, 8, 16, 64])
def test_a_relu_on_the_output_shows_whatever_sign_the_outputs_have(width):
    def make(*last):
        return nn.Sequential(nn.Linear(6, width), BN1(width), RELU, nn.Linear(width, 1), *last)

    verdict("ends with a ReLU", checks.network, make(RELU), make(), X[:8].sigmoid())


def test_a_deep_network_may_leave_out_its_idle_biases():
    def make(bias):
        blocks = ((nn.Linear(6, 6, bias), BN1(6), nn.Sigmoid()) for _ in range(10))
        return nn.Sequential(*itertools.chain(*blocks))

    assert mistake(checks.network, make(False), make(True), X[:5]) == ""


def test_only_a_bias_before_a_batch_norm_is_optional():
    def make(first, second, **options):
        middle = BN1(8), RELU, DROP, nn.Linear(8, 8, second), BN1(8, **options), RELU
        return regressor(*middle, bias=first)

    for biases in itertools.product((True, False), repeat=4):
        checks.network(make(*biases[:2]), make(*biases[2:]), X[:8])
    assert mistake(checks.network, make(True, True, momentum=0.0), make(True, True), X[:8]) == STILL
    for middle in ([RELU], [RELU, BN1(8)], [nn.LayerNorm(8), RELU]):
        answer, reference = regressor(*middle, bias=False), regressor(*middle)
        assert mistake(checks.network, answer, reference, X[:8]) == "a bias is missing"


def test_a_batch_norm_that_has_seen_rows_passes_and_keeps_its_statistics():
    answer = regressor(BN1(8), RELU)
    answer(5 * X)
    before = answer[1].running_var.clone()
    checks.network(answer, regressor(BN1(8), RELU), X[:8])
    assert answer.training and answer[1].running_var.equal(before)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_network_compiled_by_torchscript_is_judged_like_any_other():
    def layers(activation):
        return nn.Sequential(nn.Linear(4, 6), activation, nn.Dropout(0.3), nn.Linear(6, 2))

    rows = torch.linspace(-2, 2, 32).reshape(8, 4)
    assert (
        checks.network(lambda: torch.jit.script(layers(nn.ReLU())), layers(nn.ReLU()), rows) is None
    )
    with pytest.raises(checks.Wrong):
        checks.network(torch.jit.script(layers(nn.Tanh())), layers(nn.ReLU()), rows)


def step(order, loss="F.cross_entropy(model(xb), yb)", result="loss.item()"):
    lines = {
        "t": "model.train()",
        "z": "optimizer.zero_grad()",
        "l": f"loss = {loss}",
        "v": "value = loss.item()",
        "b": "loss.backward()",
        "s": "optimizer.step()",
        "o": "torch.optim.SGD(model.parameters(), 0.1).step()",
    }
    names = dict(globals())
    body = "; ".join(lines[letter] for letter in order)
    exec(f"def train_step(model, optimizer, xb, yb): {body}; return {result}", names)
    return names["train_step"]


STEPS = [
    (step("tzlbs"), ""),
    (step("tlbsz", "F.nll_loss(model(xb).log_softmax(1), yb)"), ""),
    (step("tllzbs"), ""),
    (step("tlbs"), "zero_grad() is not called"),
    (step("tzlb"), "step() is never called"),
    (step("tzls"), "backward() is never called"),
    (step("tzlsb"), "comes before"),
    (step("tlbzs"), "wipes out"),
    (step("tzlbss"), "more than once"),
    (step("tzlbo"), "does not use the optimizer"),
    (step("zltbs"), "model.train()"),
    (step("tzlvlbs", result="value"), "not the loss that was differentiated"),
    (step("tzlvbsl", result="value"), ""),
    (step("tzlbsl"), "before the update"),
    (step("tzlbls"), "not the loss that was differentiated"),
    (step("tzlbs", result="loss"), "should return a float"),
    (step("tzlbs", result="loss.item"), "with its brackets"),
    (step("tzlbs", result="None"), "`return` missing"),
    (step("tzlbs", "F.cross_entropy(model(xb), yb, reduction='sum')"), "summed"),
    (step("tlbs", "F.cross_entropy(model(xb).softmax(1), yb)"), "takes logits; and zero_grad"),
    (step("tzlbs", "F.cross_entropy(model(xb).detach(), yb)"), "detached"),
    (step("tzlbs", "F.cross_entropy(model(xb), yb).detach().requires_grad_()"), "detached"),
]


@pytest.mark.parametrize(("answer", "says"), STEPS)
def test_training_step(answer, says):
    verdict(says, checks.training_step, answer, stack(nn.BatchNorm1d(8), RELU, DROP), X, Y)


def test_a_step_on_another_loss_that_need_not_set_the_mode():
    options = {"loss": F.mse_loss, "sets_mode": False, "returns_loss": False}
    answer = step("zlbs", "((model(xb) - yb) ** 2).mean()", "None")
    checks.training_step(answer, stack(DROP), X, X[:, :3], **options)
    verdict(
        "does not change", checks.training_step, step("zlbs"), stack(DROP), X, X[:, :3], **options
    )


COLUMN = 2 * X[:, :1]
REGRESSION_STEPS = [
    ("F.smooth_l1_loss(model(xb).flatten(), yb.flatten())", F.huber_loss, ""),
    ("F.huber_loss(model(xb).flatten(), yb.view(-1, 1))", F.huber_loss, "every pair of rows"),
    ("((model(xb) - yb.flatten()) ** 2).mean()", F.mse_loss, "every pair of rows"),
    ("F.mse_loss(model(xb).flatten(), yb.flatten())", F.huber_loss, "is the squared error"),
    ("F.l1_loss(model(xb).flatten(), yb.flatten())", F.mse_loss, "is the absolute error"),
    ("F.huber_loss(model(xb).flatten(), yb.flatten())", F.l1_loss, "is the Huber loss"),
]


@pytest.mark.filterwarnings("ignore:Using a target size")
@pytest.mark.parametrize("y", [COLUMN, COLUMN.flatten()], ids=["column", "flat"])
@pytest.mark.parametrize(("used", "right", "says"), REGRESSION_STEPS)
def test_a_regression_step(used, right, says, y):
    def loss(z, y):
        return right(z.flatten(), y.flatten())

    verdict(says, checks.training_step, step("tzlbs", used), regressor(RELU), X, y, loss=loss)


@pytest.mark.parametrize(
    ("layer", "says"), [(DROP, "so dropout is off"), (BN1(8), "so batch norm")]
)
def test_a_step_in_the_wrong_mode_is_told_of_the_layer_that_the_model_has(layer, says):
    verdict(says, checks.training_step, step("zlbs"), stack(layer), X, Y)


def hits(model, X, y):
    return (model(X).argmax(1) == y).float()


def only_dropout_off(model, X, y):
    model[2].eval()
    return hits(model, X, y).mean().item()


def learning(model, X, y):
    model[0].bias.data += 1e-6
    return hits(model.eval(), X, y).mean().item()


EVALUATIONS = [
    (lambda m, X, y: hits(m.eval(), X, y).mean().item(), ""),
    (lambda m, X, y: hits(m.train(False), X, y).numpy().mean(), ""),
    (lambda m, X, y: hits(m, X, y).mean().item(), "batch norm and dropout still on"),
    (only_dropout_off, "with batch norm still on"),
    (learning, "changes the model's weights"),
    (lambda m, X, y: hits(m.eval(), X, y).mean(), "should return a float"),
    (lambda m, X, y: 100 * hits(m.eval(), X, y).mean().item(), "percentage"),
    (lambda m, X, y: hits(m.eval(), X, y).sum().item(), "total over the rows"),
    (lambda m, *_: hits(m.eval(), X[:7], Y[:7]).mean().item() + 1e-2, "just the rows"),
    (lambda m, X, y: 0.123, "does not run the model"),
    (lambda m, X, y: "high", "not a str"),
]


@pytest.mark.parametrize(("answer", "says"), EVALUATIONS)
def test_evaluation(answer, says):
    torch.manual_seed(0)
    verdict(says, checks.evaluation, answer, stack(nn.BatchNorm1d(8), DROP), X, Y)


LAYERS = [
    (lambda z: z - z.logsumexp(1, keepdim=True), ""),
    (lambda z: z.sub_(z.detach().amax(1, True)) - z.exp().sum(1, True).log(), ""),
    (lambda z: z.softmax(1).log(), "numerically stable"),
    (lambda z: z.logsumexp(1, keepdim=True) - z, "sign is reversed"),
    (lambda z: z - z.logsumexp(1, keepdim=True).detach(), "part of the graph is detached"),
    (lambda z: (z - z.logsumexp(1, keepdim=True)).detach().numpy(), "no gradient flows"),
    (lambda z: z.log_softmax(1), "uses torch.log_softmax"),
    (lambda z: "text", "should be an array"),
]


@pytest.mark.parametrize(("answer", "says"), LAYERS)
def test_layer(answer, says):
    def inputs(rng, size):
        return rng.normal(size=(size, 3))

    options = {"large": [1000 * X], "banned": "torch.log_softmax"}
    verdict(says, checks.layer, answer, nn.LogSoftmax(1), inputs, **options)


BACKWARDS = [
    (lambda x, W, g: (g @ W.T, x.T @ g), ""),
    (lambda x, W, g: (x.T @ g, g @ W.T), "wrong order"),
    (lambda x, W, g: (g @ W.T, g.T @ x), "transposed"),
    (lambda x, W, g: (g @ W.T, x.T @ g / len(x)), "averaged"),
    (lambda x, W, g: g @ W.T, "for x, and then the gradient for W"),
    (lambda x, W, g: torch.func.vjp(torch.mm, x, W)[1](g), "uses autograd"),
]


@pytest.mark.parametrize(("answer", "says"), BACKWARDS)
def test_backward(answer, says):
    verdict(says, checks.backward, answer, lambda x, W: x @ W, [(X[:4], X[4:10, :3])])


def test_a_backward_pass_with_one_gradient():
    checks.backward(lambda x, g: g * (x > 0), torch.relu, [X])
    verdict("ignored", checks.backward, lambda x, g: 1.0 * (x > 0), torch.relu, [X])


def without_the_square(x, scale, grad_out):
    slope = grad_out * (1 - torch.tanh(x * scale))
    return slope * scale, (slope * x).sum(0)


def along_the_rows(x, scale, grad_out):
    slope = grad_out * (1 - torch.tanh(x * scale) ** 2)
    return slope * scale, (slope * x).sum(1)


@pytest.mark.parametrize(
    ("answer", "says"),
    [
        (without_the_square, "a square is missing"),
        (along_the_rows, "`sum` runs along the wrong axis"),
    ],
)
def test_one_input_is_enough_to_find_a_slip(answer, says, monkeypatch):
    monkeypatch.setattr("autograder.checks.core.student_process.can_fork", lambda: True)
    verdict(says, checks.backward, answer, lambda x, scale: (x * scale).tanh(), [(X[:6], X[6])])


def test_trained():
    model = nn.Linear(6, 3)
    checks.trained(model, test=(X, model(X).argmax(1)), at_least=1)
    verdict("learnt nothing", checks.trained, model, test=(X, model(X).argmin(1)), at_least=0.5)
    verdict("NaN", checks.trained, model, test=(X / 0, Y), at_least=0.5)
    verdict("not a int", checks.trained, 3, test=(X, Y), at_least=0.5)
