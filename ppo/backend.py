"""PPO's three computations in plain torch: collect experience, estimate advantages, and measure the losses."""

from __future__ import annotations

from typing import NamedTuple, Protocol, Sequence

import numpy as np
import torch
from torch import Tensor

from .agent import Agent
from .buffer import Batch, Rollout, estimate_advantages
from .environments import Env
from .settings import Settings
from .walkers import batch_of


class Losses(NamedTuple):
    """Means over a minibatch, not yet weighted."""

    policy: Tensor
    value: Tensor
    entropy: Tensor


class Backend(Protocol):
    """What the trainer needs, so that another library's parts can take the place of these."""

    def __init__(self, envs: Sequence[Env], agent: Agent, settings: Settings) -> None: ...

    def collect(self) -> Rollout: ...

    def estimate(self, rollout: Rollout) -> tuple[Tensor, Tensor]:
        """Values and advantages, each `[T, N]`."""

    def losses(self, batch: Batch) -> Losses: ...


class TorchBackend:
    def __init__(self, envs: Sequence[Env], agent: Agent, settings: Settings) -> None:
        self._envs, self._agent, self._settings = batch_of(envs), agent, settings

    @torch.no_grad()
    def collect(self) -> Rollout:
        agent = self._agent
        decisions, outcomes = [], []
        for _ in range(self._settings.rollout_steps):
            observations = agent.prepare(self._envs.observations)
            actions = agent.policy.distribution(observations).sample()
            decisions.append((observations, actions))
            outcomes.append(self._envs.step(actions.cpu().numpy()))
        observations, actions = (torch.stack(column) for column in zip(*decisions))
        reached, rewards, terminated, done = (np.array(column) for column in zip(*outcomes))
        return Rollout(
            observations=observations,
            actions=actions,
            log_probs=agent.policy.distribution(observations).log_prob(actions),
            rewards=torch.as_tensor(rewards, dtype=torch.float32, device=agent.device),
            next_observations=agent.prepare(reached),
            terminated=torch.as_tensor(terminated, device=agent.device),
            done=torch.as_tensor(done, device=agent.device),
        )

    @torch.no_grad()
    def estimate(self, rollout: Rollout) -> tuple[Tensor, Tensor]:
        values = self._agent.critic(rollout.observations)
        next_values = self._agent.critic(rollout.next_observations)
        gamma, lam = self._settings.gamma, self._settings.gae_lambda
        return values, estimate_advantages(rollout, values, next_values, gamma, lam)

    def losses(self, batch: Batch) -> Losses:
        """The clipped objective (Schulman et al., 2017): moving a probability beyond the clip gains nothing more."""
        distribution = self._agent.policy.distribution(batch.observations)
        ratio = (distribution.log_prob(batch.actions) - batch.log_probs).exp()
        clipped = ratio.clamp(1 - self._settings.clip_ratio, 1 + self._settings.clip_ratio)
        return Losses(
            policy=-torch.minimum(ratio * batch.advantages, clipped * batch.advantages).mean(),
            value=(self._agent.critic(batch.observations) - batch.returns).square().mean(),
            entropy=distribution.entropy().mean(),
        )
