"""Probes of PyTorch."""

from __future__ import annotations

import copy
import math
import os
import sys
from typing import Any, Callable

from .proof import expect


def load(note: Callable[..., None]) -> None:
    import torch

    mps = sys.platform == "darwin" and hasattr(torch.backends, "mps") and torch.backends.mps.is_built()
    note(version=str(torch.__version__), cuda=torch.version.cuda, hip=getattr(torch.version, "hip", None), mps=mps)


def gpu_type() -> str:
    """What this build calls its GPU. To AMD's, that is `cuda`."""
    import torch

    return "xpu" if getattr(torch.version, "xpu", None) else "cuda"


def cpu(note: Callable[..., None]) -> None:
    _try_layers("cpu", note)


def gpu(note: Callable[..., None]) -> None:
    """`is_available()` is true even for a GPU that the build has no kernels for, so the card has to compute."""
    import torch

    backend = getattr(torch, gpu_type())
    note(arch_list=backend.get_arch_list())
    backend.init()  # Unlike is_available(), this raises the reason.
    note(cards=backend.device_count())
    card = int(os.environ["RLSETUP_CARD"])
    note(name=backend.get_device_name(card))
    _try_layers(f"{gpu_type()}:{card}", note)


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

    device = gpu_type() if getattr(torch, gpu_type()).is_available() else "cpu"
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
    """Notes the layer that is being tried, and at the end the least exact one. Only float32 goes to the device."""
    import torch

    torch.manual_seed(0)
    note(layer="Linear")
    errors = {"Linear": _linear_error(device)}
    images, sequences = (4, 8, 12, 12), (5, 4, 16)
    # On a GPU these are cuDNN's, MIOpen's or oneDNN's, which may be broken while a perceptron works.
    layers = {torch.nn.Conv2d(8, 16, 3): images, torch.nn.BatchNorm2d(8): images}
    for layer, shape in {**layers, torch.nn.LSTM(16, 16): sequences, torch.nn.GRU(16, 16): sequences}.items():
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
    import torch

    output = layer(inputs.requires_grad_())
    output = output[0] if isinstance(output, tuple) else output
    # With equal weights, a normalised output's gradient would be all rounding error.
    weights = torch.rand(output.shape, generator=torch.Generator().manual_seed(0))
    (output.square() * weights.to(output.device)).sum().backward()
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
