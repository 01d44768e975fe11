"""Gymnasium's tasks, or gym 0.26's, in the one form that the trainer needs."""

from __future__ import annotations

import contextlib
import importlib.util
import warnings
from typing import TYPE_CHECKING, Any, Iterator, NamedTuple, Sequence

import numpy as np
from numpy.typing import NDArray

from .settings import InputError

if TYPE_CHECKING or importlib.util.find_spec("gymnasium") or not importlib.util.find_spec("gym"):
    import gymnasium as gym
else:
    import gym

if TYPE_CHECKING:
    Array = NDArray[Any]
    Wrapper = gym.Wrapper[Any, Any, Any, Any]
else:
    Array, Wrapper = np.ndarray, gym.Wrapper

__all__ = [
    "Array",
    "Env",
    "EnvBatch",
    "Transitions",
    "UnsupportedTaskError",
    "Wrapper",
    "full_id",
    "gym",
    "make",
    "reward_threshold",
]

_DEFAULT_TIME_LIMIT = 1000


class UnsupportedTaskError(InputError):
    """The task doesn't exist, or has spaces that this PPO has no networks for."""


class Env(Wrapper):
    """A task whose observations are flat float64 vectors, and whose actions are any flat vector or an index from 0."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env)
        self._actions: Any = env.action_space
        self.discrete = isinstance(self._actions, gym.spaces.Discrete)
        if not (self.discrete or isinstance(self._actions, gym.spaces.Box)):
            raise UnsupportedTaskError(f"Actions must be a Box or Discrete, not {self._actions}.")
        if not env.observation_space.is_np_flattenable:
            raise UnsupportedTaskError(f"Observations must have a fixed size, unlike {env.observation_space}.")
        self._observations = env.observation_space
        self._is_flat = isinstance(self._observations, gym.spaces.Box) and len(self._observations.shape) == 1
        self.observation_size = gym.spaces.flatdim(self._observations)
        self.action_size = int(gym.spaces.flatdim(self._actions))
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (self.observation_size,), np.float64)
        if self.discrete:
            self.action_space = gym.spaces.Discrete(self.action_size)
        else:
            self.action_space = gym.spaces.Box(-np.inf, np.inf, (self.action_size,), np.float32)

    def reset(self, **options: Any) -> tuple[Array, dict[str, Any]]:
        observation, info = self.env.reset(**options)
        return self._flat(observation), info

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(self._legal(action))
        return self._flat(observation), float(reward), bool(terminated), bool(truncated), info

    def _flat(self, observation: Any) -> Array:
        return np.array(observation if self._is_flat else gym.spaces.flatten(self._observations, observation), float)

    def _legal(self, action: Any) -> Any:
        """Only the task sees the clipped action: the log-probability belongs to the one that was sampled."""
        if self.discrete:
            return int(action) + int(self._actions.start)
        return np.minimum(np.maximum(action.reshape(self._actions.shape), self._actions.low), self._actions.high)


class Transitions(NamedTuple):
    """One step in each of N environments."""

    reached: Array
    """What the step led to, before any reset."""
    rewards: Array
    terminated: Array
    done: Array


class EnvBatch:
    """A plain list is quicker than Gymnasium's vector wrappers at this size, and resets alike in every version."""

    def __init__(self, envs: Sequence[Env]) -> None:
        self._envs = envs
        self.observations: Array = np.stack([env.reset()[0] for env in envs])

    def step(self, actions: Array) -> Transitions:
        outcomes = [env.step(action) for env, action in zip(self._envs, actions)]
        reached, rewards, terminated, truncated = map(np.array, list(zip(*outcomes))[:4])
        return self._restarting(Transitions(reached, rewards, terminated, terminated | truncated))

    def _restarting(self, step: Transitions) -> Transitions:
        self.observations = step.reached.copy()
        for index in np.flatnonzero(step.done).tolist():
            self.observations[index] = self._envs[index].reset()[0]
        return step


def full_id(task: str) -> str:
    """The registered id for `CartPole-v1`, or for `CartPole`, its newest version. A `module:` prefix stays."""
    module, colon, task = task.rpartition(":")
    if module:
        _import_tasks(module)
    try:
        versions = [
            spec for spec in gym.envs.registry.values() if f"{spec.id}-".lower().startswith(f"{task}-v".lower())
        ]
        if versions and task not in gym.envs.registry:
            return module + colon + max(versions, key=lambda spec: spec.version or 0).id
        return module + colon + gym.spec(task).id
    except gym.error.Error as error:
        raise UnsupportedTaskError(str(error)) from None


def _import_tasks(module: str) -> None:
    try:
        importlib.import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise  # The module is there, and one of its own imports failed.
        raise UnsupportedTaskError(str(error)) from None


def reward_threshold(task: str) -> float | None:
    """The return at which the task counts as solved, if it was registered with one."""
    threshold = _spec(task).reward_threshold
    return None if threshold is None else float(threshold)


def _spec(task: str) -> gym.envs.registration.EnvSpec:
    return gym.spec(full_id(task).rpartition(":")[2])


def make(task: str, render_mode: str | None = None) -> Env:
    spec = _spec(task)
    # Without a time limit, a good policy's evaluation might never end.
    time_limit = spec.max_episode_steps or _DEFAULT_TIME_LIMIT
    if render_mode and render_mode not in _render_modes(spec):
        raise UnsupportedTaskError(f"{spec.id} can't be drawn as `{render_mode}`: see render_modes in its metadata.")
    rendering: dict[str, Any] = {"render_mode": render_mode} if render_mode else {}
    with _quietly() if str(spec.entry_point).startswith("gymnasium.envs.mujoco") else contextlib.nullcontext():
        return Env(gym.make(spec.id, max_episode_steps=time_limit, disable_env_checker=True, **rendering))


def _render_modes(spec: gym.envs.registration.EnvSpec) -> Sequence[str]:
    with contextlib.closing(make(spec.id)) as env:
        return list(env.metadata.get("render_modes", ()))


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Each copy of a task would warn that Gymnasium's own model file is dated."""
    import mujoco

    usual = mujoco.get_mju_user_warning()
    mujoco.set_mju_user_warning(lambda message: None)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            yield
    finally:
        mujoco.set_mju_user_warning(usual)
