"""Experience: as it was collected, and as the losses take it. T is steps, N environments, and B = T * N."""

from __future__ import annotations

import math
from typing import Iterator, NamedTuple

import numpy as np
import torch
from torch import Tensor

from .environments import Array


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


class EpisodeSums:
    """Each environment's sum of rewards since its episode began, carried from one rollout to the next."""

    def __init__(self, num_envs: int, discount: float = 1.0) -> None:
        self._sums: Array = np.zeros(num_envs)
        self._discount = discount

    def follow(self, rewards: Array, done: Array) -> Array:
        """The sums after each step. All three are `[T, N]`."""
        sums = np.empty(rewards.shape)
        for step, reward in enumerate(rewards):
            sums[step] = self._discount * self._sums + reward
            self._sums = np.where(done[step], 0.0, sums[step])
        return sums
