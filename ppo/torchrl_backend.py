"""The same three computations through TorchRL's own parts, from release 0.0.5 on."""

from __future__ import annotations

import inspect
from typing import Any, Sequence

import numpy as np
import torch
import torchrl.collectors
import torchrl.modules
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torch import Tensor
from torch.distributions import Categorical, Independent, Normal
from torchrl.envs import ObservationNorm, TransformedEnv
from torchrl.envs.libs.gym import GymWrapper
from torchrl.modules import ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from .agent import Agent
from .backend import Batch, Losses, Rollout
from .environments import Env, Wrapper, gym
from .settings import Settings

# What later releases renamed.
_Collector = getattr(torchrl.collectors, "Collector", None) or torchrl.collectors.SyncDataCollector
_Module = getattr(torchrl.modules, "SafeModule", TensorDictModule)
_ENTROPY_WEIGHT = (
    "entropy_coeff" if "entropy_coeff" in inspect.signature(ClipPPOLoss.__init__).parameters else "entropy_coef"
)
_LOG_PROB_KEYS = ("action_log_prob", "sample_log_prob")


class TorchRLBackend:
    def __init__(self, envs: Sequence[Env], agent: Agent, settings: Settings) -> None:
        self._agent, self._gamma = agent, settings.gamma
        keys, distribution = (["logits"], _Choice) if envs[0].discrete else (["loc", "log_std"], _DiagonalNormal)
        actor = ProbabilisticActor(
            _Module(agent.policy, in_keys=["observation"], out_keys=keys),
            in_keys=keys,
            distribution_class=distribution,
            return_log_prob=True,
        )
        critic = ValueOperator(agent.critic.net, in_keys=["observation"])
        # A collector for each environment, because early releases mix up the observations of a batch that is reset.
        self._streams = [_Stream(env, actor, agent, settings.rollout_steps) for env in envs]
        self._gae = GAE(gamma=settings.gamma, lmbda=settings.gae_lambda, value_network=critic)
        self._loss = ClipPPOLoss(
            actor,
            critic,
            clip_epsilon=settings.clip_ratio,
            loss_critic_type="l2",
            normalize_advantage=False,
            **{_ENTROPY_WEIGHT: 1.0},
        )

    def collect(self) -> Rollout:
        parts = [stream.collect() for stream in self._streams]
        return Rollout(*(torch.stack(columns, dim=1) for columns in zip(*parts)))

    @torch.no_grad()
    def estimate(self, rollout: Rollout) -> tuple[Tensor, Tensor]:
        # Before 0.2, GAE takes every `done` for a terminal state. Paying out the critic's estimate at a time limit,
        # and then calling it one, gives the right answer in every release.
        cut_short = rollout.done & ~rollout.terminated
        rewards = rollout.rewards + self._gamma * self._agent.critic(rollout.next_observations) * cut_short
        # TorchRL has time last among the batch dimensions, and a last dimension of 1 for scalars.
        shape, done = rewards.T.shape, rollout.done.T[..., None].contiguous()
        after = {
            "observation": rollout.next_observations.transpose(0, 1),
            "reward": rewards.T[..., None].contiguous(),
            "done": done,
            "terminated": done,
        }
        data = TensorDict(
            {"observation": rollout.observations.transpose(0, 1), "next": TensorDict(after, shape)}, shape
        )
        self._gae(data)
        advantages = data["advantage"].squeeze(-1).T
        return data["value_target"].squeeze(-1).T - advantages, advantages

    def losses(self, batch: Batch) -> Losses:
        columns = {
            "observation": batch.observations,
            "action": batch.actions,
            "advantage": batch.advantages[:, None],
            "value_target": batch.returns[:, None],
            **dict.fromkeys(_LOG_PROB_KEYS, batch.log_probs),
        }
        losses = self._loss(TensorDict(columns, batch.returns.shape))
        return Losses(policy=losses["loss_objective"], value=losses["loss_critic"], entropy=-losses["loss_entropy"])


class _DiagonalNormal(Independent):  # type: ignore[type-arg]
    def __init__(self, loc: Tensor, log_std: Tensor) -> None:
        super().__init__(Normal(loc, log_std.exp(), validate_args=False), 1, validate_args=False)


class _Choice(Categorical):
    def __init__(self, logits: Tensor) -> None:
        super().__init__(logits=logits, validate_args=False)


class _Stream:
    """One environment behind TorchRL's wrapper, transforms and collector."""

    def __init__(self, env: Env, actor: Any, agent: Agent, steps: int) -> None:
        self._agent = agent
        self._env = _Adapted(env)
        loc, scale = torch.zeros(env.observation_size), torch.ones(env.observation_size)
        self._norm = ObservationNorm(loc=loc, scale=scale, in_keys=["observation"], standard_normal=True)
        self._follow_the_scale()
        transformed = TransformedEnv(
            GymWrapper(self._env, categorical_action_encoding=True, device=agent.device), self._norm
        )
        self._collector = _Collector(
            transformed, actor, frames_per_batch=steps, total_frames=-1, device=agent.device, split_trajs=False
        )
        self._batches = iter(self._collector)

    def collect(self) -> Rollout:
        """A rollout without the dimension N."""
        self._follow_the_scale()
        self._collector.update_policy_weights_()
        self._env.terminations.clear()
        data = next(self._batches)
        return Rollout(
            observations=data["observation"],
            actions=data["action"],
            log_probs=next(data[key] for key in _LOG_PROB_KEYS if key in data.keys()),  # noqa: SIM118 - not a dict
            rewards=data["next", "reward"].squeeze(-1),
            next_observations=data["next", "observation"],
            terminated=torch.tensor(self._env.terminations, device=self._agent.device),
            done=data["next", "done"].squeeze(-1),
        )

    def _follow_the_scale(self) -> None:
        self._norm.loc.copy_(torch.tensor(self._agent.scale.centre).float())
        self._norm.scale.copy_(torch.tensor(self._agent.scale.spread).float())


class _Adapted(Wrapper):
    """Before 0.2, TorchRL merges termination and the time limit into one `done`. Some GPUs have no float64."""

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (env.observation_size,), np.float32)
        self.terminations: list[bool] = []

    def reset(self, **options: Any) -> Any:
        observation, info = self.env.reset(**options)
        return observation.astype(np.float32), info

    def step(self, action: Any) -> Any:
        outcome = self.env.step(action)
        self.terminations.append(outcome[2])
        return (outcome[0].astype(np.float32), *outcome[1:])
