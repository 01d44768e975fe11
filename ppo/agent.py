"""All that is learned: the policy, the critic, and the scale of the observations."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn

from .environments import Array, Env
from .policy_net import CategoricalPolicy, GaussianPolicy, Policy
from .running import ObservationScale
from .settings import InputError, Settings
from .value_net import ValueNet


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
