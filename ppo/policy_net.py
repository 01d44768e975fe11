"""The policy: from observations to a distribution over actions. PPO's ratio needs its log-probabilities."""

from __future__ import annotations

from typing import Any, Union

import torch
from torch import Tensor, nn
from torch.distributions import Categorical, Independent, Normal

from .layers import MLP
from .settings import Settings

# A small last layer starts the policy undecided, so that it explores.
_OUTPUT_GAIN = 0.01
_LOG_STD_RANGE = (-20.0, 2.0)


class DiagonalNormal(Independent):  # type: ignore[type-arg]
    """Independent normals, with one log-probability for the whole action vector."""

    def __init__(self, loc: Tensor, scale: Tensor) -> None:
        # Validation makes a GPU wait at every step. The trainer looks for NaN once an update instead.
        super().__init__(Normal(loc, scale, validate_args=False), 1, validate_args=False)


class Choice(Categorical):
    def __init__(self, logits: Tensor) -> None:
        super().__init__(logits=logits, validate_args=False)


class GaussianPolicy(nn.Module):
    """For continuous actions: observations `[N, O]` give a mean and a deviation, each `[N, A]`."""

    distribution_class: Any = DiagonalNormal
    output_names = ("loc", "scale")

    def __init__(self, observation_size: int, action_size: int, settings: Settings) -> None:
        super().__init__()
        self.has_std_head = settings.log_std == "head"
        outputs = action_size * (2 if self.has_std_head else 1)
        self.net = MLP(observation_size, settings.hidden_sizes, outputs, output_gain=_OUTPUT_GAIN, amp=settings.amp)
        self.log_std = nn.Parameter(torch.full((action_size,), settings.log_std_init))

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_std = self.net(observations), self.log_std
        if self.has_std_head:
            mean, offset = mean.chunk(2, dim=-1)
            log_std = log_std + offset
        return mean, log_std.clamp(*_LOG_STD_RANGE).exp().expand_as(mean)

    def distribution(self, observations: Tensor) -> Any:
        return DiagonalNormal(*self(observations))

    def deterministic(self, observations: Tensor) -> Tensor:
        outputs: Tensor = self.net(observations)
        return outputs.chunk(2, dim=-1)[0] if self.has_std_head else outputs


class CategoricalPolicy(nn.Module):
    """For discrete actions: observations `[N, O]` give logits `[N, A]`."""

    distribution_class: Any = Choice
    output_names = ("logits",)

    def __init__(self, observation_size: int, action_size: int, settings: Settings) -> None:
        super().__init__()
        self.net = MLP(observation_size, settings.hidden_sizes, action_size, output_gain=_OUTPUT_GAIN, amp=settings.amp)

    def forward(self, observations: Tensor) -> Tensor:
        logits: Tensor = self.net(observations)
        return logits

    def distribution(self, observations: Tensor) -> Any:
        return Choice(self(observations))

    def deterministic(self, observations: Tensor) -> Tensor:
        return self.forward(observations).argmax(dim=-1)


Policy = Union[GaussianPolicy, CategoricalPolicy]
