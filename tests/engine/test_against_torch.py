"""Run with ./run test --torch."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import optim
from torch.nn import functional

import layerscope as ls
from layerscope.network.activations import ACTIVATIONS
from layerscope.training import solvers

FIRST_ORDER = {name: kind for name, kind in solvers.OPTIMIZERS.items() if kind().rate}

THEIR_OPTIMIZERS = {
    "sgd": optim.SGD,
    "momentum": lambda p, **k: optim.SGD(p, **{"momentum": 0.9, **k}),
    "nesterov": lambda p, **k: optim.SGD(p, **{"momentum": 0.9, **k}, nesterov=True),
    "adagrad": optim.Adagrad,
    "rmsprop": optim.RMSprop,
    "adam": optim.Adam,
    "adamw": optim.AdamW,
}
THEIR_ACTIVATIONS = {
    "linear": lambda z: z,
    "gelu_erf": functional.gelu,
    "gelu": lambda z: functional.gelu(z, approximate="tanh"),
    "softmax": lambda z: z.softmax(1),
    "sin": torch.sin,
}


def compare(ours, theirs, activation="tanh", output="linear", loss=functional.mse_loss, **settings):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 3))
    t = rng.normal(size=(40, 3)) if output == "linear" else rng.dirichlet([1, 1, 1], 40)
    layers = [ls.Layer(6, activation), ls.Layer(5, activation), ls.Layer(3, output)]
    net = ls.Network(3, layers, dtype="float64")
    weights = [torch.tensor(w, requires_grad=True) for w in net.weights]
    biases = [torch.tensor(b, requires_grad=True) for b in net.biases]
    loss_name = settings.pop("name", "mse")
    ls.Trainer(net, (x, t), optimizer=ours, batch_size=None, loss=loss_name, **settings).run(30)

    f = THEIR_ACTIVATIONS.get(activation) or getattr(functional, activation)
    optimizer = theirs(weights + biases)
    schedule = settings.get("schedule") and optim.lr_scheduler.CosineAnnealingLR(optimizer, 30)
    for _ in range(30):
        y = torch.tensor(x)
        for w, b in zip(weights, biases, strict=True):
            z = y @ w + b
            y = f(z)
        l1, l2 = settings.get("l1", 0), settings.get("l2", 0)
        penalty = sum(l2 / 2 * w.square().sum() + l1 * w.abs().sum() for w in weights)
        optimizer.zero_grad()
        (loss(z, torch.tensor(t)) + penalty).backward()
        if "clip" in settings:
            torch.nn.utils.clip_grad_norm_(weights + biases, settings["clip"])
        optimizer.step()
        if schedule:
            schedule.step()
    for mine, other in zip([*net.weights, *net.biases], weights + biases, strict=True):
        assert_allclose(mine, other.detach(), rtol=0, atol=1e-8)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("name", FIRST_ORDER)
def test_thirty_steps_with_default_settings(name, activation):
    compare(FIRST_ORDER[name](), THEIR_OPTIMIZERS[name], activation)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (ls.Nesterov(0.05, 0.7), {"lr": 0.05, "momentum": 0.7}),
        (ls.AdaGrad(0.1, 1e-3), {"lr": 0.1, "eps": 1e-3}),
        (ls.RMSprop(0.01, 0.8, 1e-3), {"lr": 0.01, "alpha": 0.8, "eps": 1e-3}),
        (
            ls.AdamW(0.03, 0.6, 0.9, 1e-3, 0.2),
            {"lr": 0.03, "betas": (0.6, 0.9), "eps": 1e-3, "weight_decay": 0.2},
        ),
    ],
)
def test_other_parameters(ours, theirs):
    compare(ours, lambda parameters: THEIR_OPTIMIZERS[ours.name](parameters, **theirs))


@pytest.mark.parametrize(
    "settings",
    [
        {"name": "mae", "loss": functional.l1_loss},
        {"name": "huber", "loss": functional.huber_loss},
        {"name": "cross-entropy", "output": "softmax", "loss": functional.cross_entropy},
        {
            "name": "cross-entropy",
            "output": "sigmoid",
            "loss": lambda z, t: 3 * functional.binary_cross_entropy_with_logits(z, t),
        },
        {"l1": 0.01, "l2": 0.1},
        {"clip": 0.05},
        {"schedule": "cosine", "schedule_length": 30},
    ],
)
def test_losses_penalties_clipping_and_schedule(settings):
    compare(ls.Momentum(0.05), lambda p: optim.SGD(p, 0.05, 0.9), **settings)
