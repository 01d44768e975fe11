"""All that is learned: the policy, the critic, and the scale of the observations."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .environments import Array, Env
from .networks import CategoricalPolicy, GaussianPolicy, Policy, ValueNet
from .settings import InputError, Settings

_EPSILON = 1e-8
_ROWS_FOR_THE_CENTRE = 512


class Agent:
    def __init__(self, env: Env, settings: Settings, device: torch.device) -> None:
        policy_class = CategoricalPolicy if env.discrete else GaussianPolicy
        # Made on the CPU and then moved, so that a seed gives the same first weights on every device.
        self.policy: Policy = policy_class(env.observation_size, env.action_size, settings)
        self.critic = ValueNet(env.observation_size, settings)
        self.networks = nn.ModuleDict({"policy": self.policy, "critic": self.critic}).to(device)
        self.scale = ObservationScale(env.observation_size)
        self.device = device
        self._normalizes = settings.normalize_observations

    def update_obs_stats(self, prepared: Tensor) -> None:
        """Adjust the normalisation to `[B, O]` observations, which were prepared with it as it stands."""
        if self._normalizes:
            self.scale.add(prepared.cpu().numpy() * self.scale.spread + self.scale.centre)

    def prepare(self, observations: Array) -> Tensor:
        """The task's float64 observations as the networks take them: normalised, float32, on the device."""
        normalized = (observations - self.scale.centre) / self.scale.spread
        return torch.from_numpy(normalized.astype("float32")).to(self.device)

    def act_deterministically(self, observations: Array) -> Array:
        with torch.inference_mode():
            return self.policy.deterministic(self.prepare(observations)).cpu().numpy()

    def state_dict(self) -> dict[str, Any]:
        weights = {name: weight.cpu() for name, weight in self.networks.state_dict().items()}
        return {"networks": weights, "observations": self.scale.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        try:
            self.networks.load_state_dict(state["networks"])
        except RuntimeError as error:
            raise InputError(f"The saved networks don't fit this task, these settings or this code. {error}") from None
        self.scale.load_state_dict(state["observations"])


class RunningMoments:
    """The mean and deviation of all the rows seen so far."""

    def __init__(self, size: int) -> None:
        self.mean: Array = np.zeros(size)
        self.variance: Array = np.ones(size)
        self.count = 1e-4

    @property
    def std(self) -> Array:
        return np.sqrt(self.variance + _EPSILON)

    def add(self, rows: Array) -> None:
        """Merge in `[N, size]` rows, by Chan's formula for the variance of two groups."""
        share = len(rows) / (self.count + len(rows))
        shift = rows.mean(axis=0) - self.mean
        self.mean = self.mean + share * shift
        self.variance = (1 - share) * self.variance + share * rows.var(axis=0) + share * (1 - share) * shift**2
        self.count += len(rows)

    def state_dict(self) -> dict[str, Tensor]:
        return {name: torch.tensor(getattr(self, name), dtype=torch.float64) for name in ("mean", "variance", "count")}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self.mean, self.variance, self.count = state["mean"].numpy(), state["variance"].numpy(), float(state["count"])


class ObservationScale(RunningMoments):
    """`(observation - centre) / spread` is of about unit size. The spread keeps adapting, but the centre settles.

    A centre that followed the mean would hide a steady drift from the policy, which then never learns to stop it:
    one seed in ten failed InvertedPendulum that way, and the rest took twice as long.
    """

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.centre = self.mean

    @property
    def spread(self) -> Array:
        mean_square: Array = self.variance + (self.mean - self.centre) ** 2
        return np.sqrt(mean_square + _EPSILON)

    def add(self, rows: Array) -> None:
        settled = self.count >= _ROWS_FOR_THE_CENTRE
        super().add(rows)
        if not settled:
            self.centre = self.mean

    def state_dict(self) -> dict[str, Tensor]:
        return {**super().state_dict(), "centre": torch.tensor(self.centre)}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        super().load_state_dict(state)
        self.centre = state["centre"].numpy()
