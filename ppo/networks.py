"""The policy, from observations to a distribution over actions, and the critic. N is rows, O and A are sizes."""

from __future__ import annotations

import contextlib
import math
from typing import Any, NamedTuple, Sequence, Union

import torch
from torch import Tensor, nn

from .settings import Settings

# A small last layer starts the policy undecided, so that it explores.
_POLICY_GAIN = 0.01
_LOG_STD_RANGE = (-20.0, 2.0)
_LOG_SQRT_2PI = 0.5 * math.log(2 * math.pi)


class MLP(nn.Module):
    """Linear layers with tanh between them; without it they would add up to one linear map."""

    def __init__(self, inputs: int, hidden: Sequence[int], outputs: int, *, output_gain: float, amp: bool) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for width in hidden:
            layers += [_linear(inputs, width, gain=math.sqrt(2)), nn.Tanh()]
            inputs = width
        self.layers = nn.Sequential(*layers, _linear(inputs, outputs, gain=output_gain))
        self.amp = amp

    def forward(self, inputs: Tensor) -> Tensor:
        # Mixed precision is float16 on CUDA and bfloat16 on a CPU. Probabilities need float32, so it ends here.
        with torch.autocast(inputs.device.type) if self.amp else contextlib.nullcontext():
            outputs: Tensor = self.layers(inputs)
        return outputs.float()


def _linear(inputs: int, outputs: int, gain: float) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


class Gaussian(NamedTuple):
    """Independent normals, with one log-probability for the whole action. torch's own take as long as the network."""

    mean: Tensor
    log_std: Tensor

    def sample(self) -> Tensor:
        return (self.mean + self.log_std.exp() * torch.randn_like(self.mean)).detach()

    def log_prob(self, actions: Tensor) -> Tensor:
        deviations = (actions - self.mean) / self.log_std.exp()
        return (-0.5 * deviations.square() - self.log_std - _LOG_SQRT_2PI).sum(dim=-1)

    def entropy(self) -> Tensor:
        return (self.log_std + (0.5 + _LOG_SQRT_2PI)).sum(dim=-1)


class GaussianPolicy(nn.Module):
    """For continuous actions: observations `[N, O]` give a mean and the logarithm of a deviation, each `[N, A]`."""

    def __init__(self, observation_size: int, action_size: int, settings: Settings) -> None:
        super().__init__()
        self.has_std_head = settings.log_std == "head"
        outputs = action_size * (2 if self.has_std_head else 1)
        self.net = MLP(observation_size, settings.hidden_sizes, outputs, output_gain=_POLICY_GAIN, amp=settings.amp)
        self.log_std = nn.Parameter(torch.full((action_size,), settings.log_std_init))

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_std = self.net(observations), self.log_std
        if self.has_std_head:
            mean, offset = mean.chunk(2, dim=-1)
            log_std = log_std + offset
        return mean, log_std.clamp(*_LOG_STD_RANGE).expand_as(mean)

    def distribution(self, observations: Tensor) -> Gaussian:
        return Gaussian(*self(observations))

    def deterministic(self, observations: Tensor) -> Tensor:
        return self.distribution(observations).mean


class CategoricalPolicy(nn.Module):
    """For discrete actions: observations `[N, O]` give logits `[N, A]`."""

    def __init__(self, observation_size: int, action_size: int, settings: Settings) -> None:
        super().__init__()
        self.net = MLP(observation_size, settings.hidden_sizes, action_size, output_gain=_POLICY_GAIN, amp=settings.amp)

    def forward(self, observations: Tensor) -> Tensor:
        logits: Tensor = self.net(observations)
        return logits

    def distribution(self, observations: Tensor) -> Any:
        # Validation makes a GPU wait at every step. The trainer looks for NaN once an update instead.
        return torch.distributions.Categorical(logits=self(observations), validate_args=False)

    def deterministic(self, observations: Tensor) -> Tensor:
        return self.forward(observations).argmax(dim=-1)


Policy = Union[GaussianPolicy, CategoricalPolicy]


class ValueNet(nn.Module):
    """The critic: the discounted return that the policy can expect from an observation."""

    def __init__(self, observation_size: int, settings: Settings) -> None:
        super().__init__()
        self.net = MLP(observation_size, settings.hidden_sizes, 1, output_gain=1.0, amp=settings.amp)

    def forward(self, observations: Tensor) -> Tensor:
        """`[N, O]` to `[N]`. Left as `[N, 1]`, values minus `[N]` returns would silently broadcast to `[N, N]`."""
        values: Tensor = self.net(observations)
        return values.squeeze(-1)
