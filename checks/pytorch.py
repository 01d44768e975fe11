"""Probes of PyTorch."""

from __future__ import annotations

import copy
import math
import os
from typing import Any, Callable

from .proof import expect


def load(note: Callable[..., None]) -> None:
    import torch

    note(version=str(torch.__version__), cuda=torch.version.cuda)


def cpu(note: Callable[..., None]) -> None:
    _try_layers("cpu", note)


def gpu(note: Callable[..., None]) -> None:
    """`is_available()` is true even for a GPU that the build has no kernels for, so the card has to compute."""
    import torch

    note(arch_list=torch.cuda.get_arch_list())
    torch.cuda.init()  # type: ignore[no-untyped-call]  # Unlike is_available(), this raises the reason.
    note(cards=torch.cuda.device_count())
    card = int(os.environ["RLSETUP_CARD"])
    note(name=torch.cuda.get_device_name(card))
    _try_layers(f"cuda:{card}", note)


def numpy_bridge(note: Callable[..., None]) -> None:
    """With a NumPy that torch wasn't built for, the import only warns; this is what fails."""
    import numpy
    import torch

    # Products large enough to start threads on both sides, which is when two OpenMP runtimes meet.
    product = torch.from_numpy(numpy.ones((256, 256)) @ numpy.ones((256, 256)))
    (product @ product).numpy()


def learn(note: Callable[..., None]) -> None:
    """A policy learns which of two arms pays for each observation, on the device that scripts pick."""
    import torch

    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(0)
    policy = torch.nn.Sequential(torch.nn.Linear(4, 16), torch.nn.Tanh(), torch.nn.Linear(16, 2)).to(device)
    optimiser = torch.optim.Adam(policy.parameters(), lr=0.03)
    for _ in range(100):
        observations = torch.randn(256, 4, device=device)
        choice: Any = torch.distributions.Categorical(logits=policy(observations))
        actions = choice.sample()
        rewards = (actions == (observations[:, 0] > 0)).float()
        optimiser.zero_grad()
        (-choice.log_prob(actions) * (rewards - rewards.mean())).mean().backward()
        optimiser.step()
    note(device=device)
    expect(float(rewards.mean()) > 0.9, f"the policy earns only {float(rewards.mean()):.2f} of 1")


def _try_layers(device: str, note: Callable[..., None]) -> None:
    """Notes the layer that is being tried, and at the end the least exact one. On a GPU, the last two are cuDNN's."""
    import torch

    torch.manual_seed(0)
    note(layer="Linear")
    errors = {"Linear": _linear_error(device)}
    for layer, shape in ((torch.nn.Conv2d(8, 16, 3), (4, 8, 12, 12)), (torch.nn.LSTM(16, 16), (5, 4, 16))):
        name = type(layer).__name__
        note(layer=name)
        errors[name] = _layer_error(layer, torch.randn(shape), device)
    worst = max(errors, key=lambda name: math.inf if math.isnan(errors[name]) else errors[name])
    note(layer=worst, gradient_error=errors[worst])


def _layer_error(layer: Any, inputs: Any, device: str) -> float:
    """How far its output and gradients are from those of the CPU in double precision."""
    import torch

    expected = _both_passes(copy.deepcopy(layer).double(), inputs.double())
    actual = _both_passes(layer.to(device), inputs.to(device))
    errors = [(got.cpu() - wanted).abs().max() / wanted.abs().max() for got, wanted in zip(actual, expected)]
    return float(torch.stack(errors).max())


def _both_passes(layer: Any, inputs: Any) -> list[Any]:
    output = layer(inputs.requires_grad_())
    output = output[0] if isinstance(output, tuple) else output
    output.square().sum().backward()
    return [output.detach(), inputs.grad, *(weights.grad for weights in layer.parameters())]


def _linear_error(device: str) -> float:
    """A forward and a backward pass through one layer, and how far the gradient is from the one that calculus gives."""
    import torch

    inputs = torch.linspace(-1, 1, 32 * 8).reshape(32, 8)
    weights = torch.linspace(-0.5, 0.5, 8 * 4).reshape(8, 4)
    learned = weights.clone().to(device).requires_grad_()
    torch.tanh(inputs.to(device) @ learned).sum().backward()  # type: ignore[no-untyped-call]
    assert learned.grad is not None
    expected = inputs.T @ (1 - torch.tanh(inputs @ weights) ** 2)
    return float((learned.grad.cpu() - expected).abs().max() / expected.abs().max())
