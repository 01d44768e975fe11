"""The critic: the discounted return that the policy can expect from an observation."""

from __future__ import annotations

from torch import Tensor, nn

from .layers import MLP
from .settings import Settings


class ValueNet(nn.Module):
    def __init__(self, observation_size: int, settings: Settings) -> None:
        super().__init__()
        self.net = MLP(observation_size, settings.hidden_sizes, 1, output_gain=1.0, amp=settings.amp)

    def forward(self, observations: Tensor) -> Tensor:
        """`[N, O]` to `[N]`. Left as `[N, 1]`, values minus `[N]` returns would silently broadcast to `[N, N]`."""
        values: Tensor = self.net(observations)
        return values.squeeze(-1)
