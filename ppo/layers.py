"""The network that both the policy and the critic are made of."""

from __future__ import annotations

import contextlib
import math
from typing import Sequence

import torch
from torch import Tensor, nn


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
