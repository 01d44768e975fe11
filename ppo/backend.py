"""PPO's three computations in plain torch: collect experience, estimate advantages, and measure the losses.

T is steps, N environments, and B = T * N.
"""

from __future__ import annotations

import math
from typing import Iterator, NamedTuple, Protocol, Sequence

import numpy as np
import torch
from torch import Tensor

from .agent import Agent
from .environments import Env
from .settings import Settings
from .walkers import batch_of


class Rollout(NamedTuple):
    """Tensors that start with `[T, N]`. None is attached to a graph, because several backward passes read them."""

    observations: Tensor
    actions: Tensor
    log_probs: Tensor
    rewards: Tensor
    next_observations: Tensor
    """What each step led to, before any reset."""
    terminated: Tensor
    """The task ended the episode, so nothing more could have been earned."""
    done: Tensor
    """The episode ended, by termination or at the time limit."""


class Batch(NamedTuple):
    """Tensors that start with `[B]`."""

    observations: Tensor
    actions: Tensor
    log_probs: Tensor
    advantages: Tensor
    returns: Tensor

    def minibatches(self, size: int) -> Iterator[Batch]:
        """Shuffled, and of nearly equal size, so that the last is never a noisy handful."""
        order = torch.randperm(len(self.returns)).to(self.returns.device)
        for rows in order.tensor_split(math.ceil(len(order) / size)):
            yield Batch(*(column[rows] for column in self))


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


def estimate_advantages(rollout: Rollout, values: Tensor, next_values: Tensor, gamma: float, lam: float) -> Tensor:
    """Generalised advantage estimation (Schulman et al., 2016): how much better each action did than expected."""
    # A time limit is no fault of the agent's, so there the critic's estimate stands in for the rest of the episode.
    errors = rollout.rewards + gamma * next_values * ~rollout.terminated - values
    # But no credit flows back from one episode into the one before, however that ended.
    carried = gamma * lam * ~rollout.done
    advantages = torch.empty_like(errors)
    later = torch.zeros_like(errors[0])
    for step in reversed(range(len(errors))):
        advantages[step] = later = errors[step] + carried[step] * later
    return advantages


def make_batch(rollout: Rollout, values: Tensor, advantages: Tensor) -> Batch:
    # The critic's targets need the advantages in the rewards' own units, so normalising comes second.
    returns = values + advantages
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    columns = (rollout.observations, rollout.actions, rollout.log_probs, advantages, returns)
    return Batch(*(column.flatten(0, 1) for column in columns))
