"""The PPO loop: collect a rollout, estimate advantages, improve the networks for a few epochs, evaluate."""

from __future__ import annotations

import math
import statistics
import time
from dataclasses import dataclass, replace
from typing import Any, Iterator

import numpy as np
import torch
from torch import Tensor

from . import environments
from .agent import Agent, RunningMoments
from .backend import Backend, Batch, Rollout, TorchBackend, make_batch
from .environments import Array
from .evaluation import EPISODES, Evaluator
from .settings import Settings


@dataclass(frozen=True)
class Metrics:
    """What one update did."""

    update: int
    env_steps: int
    episode_return: float | None
    """The mean of the training episodes that ended in this rollout, if any did."""
    eval_return: float | None
    """The mean of `eval_episodes` episodes without action noise; None if there were none."""
    eval_episodes: int
    policy_loss: float
    value_loss: float
    entropy: float
    grad_norm: float
    """The largest of the update, before clipping."""
    approx_kl: float
    """How far the update moved the policy. Healthy runs stay below about 0.1."""
    clip_fraction: float
    learning_rate: float
    steps_per_second: float

    @property
    def diverged(self) -> bool:
        figures = (self.policy_loss, self.value_loss, self.entropy, self.grad_norm, self.approx_kl)
        return not all(map(math.isfinite, figures))


class Trainer:
    def __init__(
        self,
        settings: Settings,
        device: torch.device,
        backend: type[Backend] = TorchBackend,
        best_return: float = math.inf,
    ) -> None:
        torch.manual_seed(settings.seed)
        self.settings = settings = _for_the_task(settings)
        self.envs = [environments.make(settings.task) for _ in range(settings.num_envs)]
        for env, seed in zip(self.envs, np.random.SeedSequence(settings.seed).generate_state(settings.num_envs)):
            env.reset(seed=int(seed))
        self.agent = Agent(self.envs[0], settings, device)
        self.backend = backend(self.envs, self.agent, settings)
        self.evaluator = Evaluator(self.agent, settings, best_return)
        self.parameters = list(self.agent.networks.parameters())
        self.optimizer = torch.optim.Adam(self.parameters, settings.learning_rate, eps=1e-5, **_quickest_adam(device))
        self.scaler = _loss_scaler(enabled=settings.amp and device.type == "cuda")
        self.updates = self.env_steps = 0
        self.return_to_beat = math.inf
        """An agent that may earn this much is evaluated in full, even if it has no chance of passing."""
        self.last_batch: Batch | None = None
        self._last_rollout: Rollout | None = None
        self._episode_returns = EpisodeSums(settings.num_envs)
        self._discounted_returns = EpisodeSums(settings.num_envs, settings.gamma)
        self._return_moments = RunningMoments(1)

    def run(self) -> Iterator[Metrics]:
        """Update until the policy passes, diverges or has used up its steps."""
        while self.env_steps < self.settings.max_steps:
            metrics = self.update()
            yield metrics
            if metrics.diverged or (self.settings.early_stop and self.passes(metrics)):
                return

    def passes(self, metrics: Metrics) -> bool:
        complete = metrics.eval_episodes == EPISODES
        return complete and metrics.eval_return is not None and metrics.eval_return >= self.settings.reward_threshold

    def update(self) -> Metrics:
        started = time.perf_counter()
        rollout = self._collect()
        episode_return = self._mean_episode_return(rollout)
        if self.settings.scale_rewards:
            rollout = self._with_scaled_rewards(rollout)
        self.last_batch = make_batch(rollout, *self.backend.estimate(rollout))
        learning_rate = self.optimizer.param_groups[0]["lr"] = self.settings.learning_rate_at(self.updates)
        measured = self._learn(self.last_batch)
        self.updates += 1
        self.env_steps += rollout.rewards.numel()
        speed = rollout.rewards.numel() / (time.perf_counter() - started)
        metrics = Metrics(
            update=self.updates,
            env_steps=self.env_steps,
            episode_return=episode_return,
            eval_return=None,
            eval_episodes=0,
            learning_rate=learning_rate,
            steps_per_second=speed,
            **measured,
        )
        returns = [] if metrics.diverged else self._evaluate(new_steps=rollout.rewards.numel())
        return (
            replace(metrics, eval_return=statistics.fmean(returns), eval_episodes=len(returns)) if returns else metrics
        )

    def _evaluate(self, new_steps: int) -> list[float]:
        """Ten episodes can cost more than an update. So they are rare, or else end once the agent has no chance."""
        every, is_last = self.settings.eval_every, self.env_steps >= self.settings.max_steps
        if is_last or (every and self.env_steps % every < new_steps):
            return self.evaluator.returns()
        return [] if every else self.evaluator.returns(min(self.settings.reward_threshold, self.return_to_beat))

    def _collect(self) -> Rollout:
        # The normalisation changes only here, so a policy is trained and evaluated under the same one.
        if self._last_rollout is not None:
            self.agent.update_obs_stats(self._last_rollout.next_observations.flatten(0, 1))
        self._last_rollout = self.backend.collect()
        return self._last_rollout

    def _mean_episode_return(self, rollout: Rollout) -> float | None:
        done = rollout.done.cpu().numpy()
        finished = self._episode_returns.follow(rollout.rewards.cpu().numpy(), done)[done]
        return float(finished.mean()) if len(finished) else None

    def _with_scaled_rewards(self, rollout: Rollout) -> Rollout:
        """Keep the critic's targets near 1, whatever the task pays."""
        discounted = self._discounted_returns.follow(rollout.rewards.cpu().numpy(), rollout.done.cpu().numpy())
        self._return_moments.add(discounted.reshape(-1, 1))
        return rollout._replace(rewards=rollout.rewards / float(self._return_moments.std[0]))

    def _learn(self, batch: Batch) -> dict[str, float]:
        steps = []
        for _ in range(self.settings.epochs):
            steps += [self._gradient_step(minibatch) for minibatch in batch.minibatches(self.settings.minibatch_size)]
            if self.settings.target_kl and self._kl_stats(batch)["approx_kl"] > self.settings.target_kl:
                break
        policy_loss, value_loss, entropy, grad_norm = torch.stack(steps).cpu().unbind(dim=1)
        if self.scaler.is_enabled():
            # The scaler finds its scale by overflowing now and then, and skips those steps.
            grad_norm = grad_norm.nan_to_num(nan=0.0, posinf=0.0)
        return {
            "policy_loss": float(policy_loss.mean()),
            "value_loss": float(value_loss.mean()),
            "entropy": float(entropy.mean()),
            "grad_norm": float(grad_norm.max()),
            **self._kl_stats(batch),
        }

    def _gradient_step(self, minibatch: Batch) -> Tensor:
        """One gradient step. Its figures stay on the device, because reading each would make a GPU wait."""
        losses = self.backend.losses(minibatch)
        total = losses.policy + self.settings.value_coef * losses.value - self.settings.entropy_coef * losses.entropy
        self.optimizer.zero_grad(set_to_none=True)
        self.scaler.scale(total).backward()
        self.scaler.unscale_(self.optimizer)
        grad_norm = torch.nn.utils.clip_grad_norm_(self.parameters, self.settings.max_grad_norm or math.inf)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        return torch.stack([*losses, grad_norm]).detach()

    @torch.no_grad()
    def _kl_stats(self, batch: Batch) -> dict[str, float]:
        """How far the policy now is from the one that collected the batch."""
        log_ratio = self.agent.policy.distribution(batch.observations).log_prob(batch.actions) - batch.log_probs
        excess = log_ratio.expm1().cpu()
        return {
            "approx_kl": float((excess - log_ratio.cpu()).mean()),
            "clip_fraction": float((excess.abs() > self.settings.clip_ratio).float().mean()),
        }

    def state_dict(self) -> dict[str, Any]:
        """Only tensors, strings and whole numbers: `weights_only=True` in torch 1.13 refuses even a float."""
        adam = self.optimizer.state_dict()["state"]
        return {
            "agent": self.agent.state_dict(),
            "optimizer": {index: {name: value.cpu() for name, value in adam[index].items()} for index in adam},
            "returns": self._return_moments.state_dict(),
            "updates": self.updates,
            "env_steps": self.env_steps,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.agent.load_state_dict(state["agent"])
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": state["optimizer"]})
        self._return_moments.load_state_dict(state["returns"])
        self.updates, self.env_steps = state["updates"], state["env_steps"]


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


def _for_the_task(settings: Settings) -> Settings:
    """With the task's full id, and with its own reward threshold unless one is set."""
    task = environments.full_id(settings.task)
    threshold = environments.reward_threshold(task) if settings.target_return is None else settings.target_return
    return replace(settings, task=task, target_return=threshold)


def _quickest_adam(device: torch.device) -> dict[str, Any]:
    """One call for all the weights: with networks this small, it is the calls that take the time."""
    return {"fused": True} if device.type == "cpu" and torch.__version__ >= "2.4" else {}


def _loss_scaler(*, enabled: bool) -> Any:
    """It keeps small float16 gradients from rounding to zero. Disabled, it passes everything through."""
    amp: Any = torch.amp if hasattr(torch.amp, "GradScaler") else torch.cuda.amp  # It moved in torch 2.3.
    return amp.GradScaler(enabled=enabled)
