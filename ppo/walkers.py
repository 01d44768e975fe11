"""HalfCheetah, Hopper and Walker2d, stepped in one batch and on every core. You can skip this file on a first reading.

Gymnasium's own `step` spends much of its time in Python, which runs on one core at a time. Here MuJoCo alone runs for
each environment, and the rest of that `step` is done for all of them at once. The transitions are the same.
"""

from __future__ import annotations

import os
import re
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Sequence

import numpy as np

from .environments import Array, Env, EnvBatch, Transitions

_CLASSES = re.compile(r"gymnasium\.envs\.mujoco\.(half_cheetah|hopper|walker2d)_v[45]")
_ENVS_FOR_A_THREAD = 4


def batch_of(envs: Sequence[Env]) -> EnvBatch:
    """The fast way for a task as Gymnasium registers it, with no wrapper of yours; else the general one."""
    task, wrappers = envs[0].env, set()
    while task is not task.unwrapped:
        wrappers.add(type(task).__name__)
        task = task.env  # type: ignore[attr-defined]
    is_plain = task.spec and not task.spec.kwargs and wrappers <= {"TimeLimit", "OrderEnforcing"}
    return Walkers(envs) if is_plain and _CLASSES.fullmatch(type(task).__module__) else EnvBatch(envs)


class Walkers(EnvBatch):
    def __init__(self, envs: Sequence[Env]) -> None:
        import mujoco

        super().__init__(envs)
        self._tasks: list[Any] = [env.unwrapped for env in envs]
        self._mj_step, self._task = mujoco.mj_step, self._tasks[0]
        self._time_limit = envs[0].spec and envs[0].spec.max_episode_steps
        self._steps: Array = np.zeros(len(envs), int)
        # Views of MuJoCo's own memory, which stay true as it steps and resets.
        self._views = [view for task in self._tasks for view in (task.data.qpos, task.data.qvel)]
        self._lowest, self._highest = _healthy_range(self._task)
        self._simulators = [(task.model, task.data, task.data.ctrl) for task in self._tasks]
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._helpers = max(0, min(cores, len(envs) // _ENVS_FOR_A_THREAD) - 1)
        self._pool = ThreadPoolExecutor(max(1, self._helpers))

    def step(self, actions: Array) -> Transitions:
        task = self._task
        actions = np.minimum(np.maximum(actions, task.action_space.low), task.action_space.high)
        x_before = self._states()[:, 0]
        self._simulate(actions)
        states = self._states()
        rewards = task._forward_reward_weight / task.dt * (states[:, 0] - x_before)
        rewards -= task._ctrl_cost_weight * np.square(actions).sum(axis=1)
        terminated = np.zeros(len(actions), bool)
        if hasattr(task, "_healthy_reward"):  # The cheetah can't fall.
            terminated = ~((self._lowest < states) & (states < self._highest)).all(axis=1)
            # Version 4 also pays for the step on which it falls.
            rewards += task._healthy_reward * (~terminated | type(task).__module__.endswith("v4"))
            velocities = states[:, task.model.nq :]
            velocities.clip(-10, 10, out=velocities)
        self._steps += 1
        done = terminated | (self._steps >= self._time_limit)
        self._steps[done] = 0
        return self._restarting(Transitions(states[:, 1:], rewards, terminated, done))  # x is not observed.

    def _simulate(self, actions: Array) -> None:
        """MuJoCo lets other threads run while it computes. Each takes the next environment that is waiting."""
        waiting = iter(list(zip(self._simulators, actions)))

        def work() -> None:
            for (model, data, controls), action in waiting:
                controls[:] = action
                self._mj_step(model, data, self._task.frame_skip)

        helpers = [self._pool.submit(work) for _ in range(self._helpers)]
        work()
        for helper in helpers:
            helper.result()

    def _states(self) -> Array:
        """For each environment, its positions (x, height, angle, joints) and then its velocities."""
        return np.concatenate(self._views).reshape(len(self._tasks), -1)


def _healthy_range(task: Any) -> Array:
    """The lowest and the highest state in which the walker hasn't fallen."""
    anything = (-np.inf, np.inf)
    rest = getattr(task, "_healthy_state_range", anything)
    height, angle = (getattr(task, f"_healthy_{name}_range", anything) for name in ("z", "angle"))
    return np.array([anything, height, angle, *[rest] * (task.model.nq + task.model.nv - 3)]).T
