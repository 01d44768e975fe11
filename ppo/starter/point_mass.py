"""A small task of your own, to copy and change: push a mass along a line until it rests at the origin.

python train.py --set task=PointMass --set target_return=80
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ..environments import Array, gym

TIME_STEP = 0.1
TRACK_END = 3.0


class PointMass(gym.Env):
    def __init__(self) -> None:
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (2,), np.float64)  # Position and velocity.
        self.action_space = gym.spaces.Box(-1.0, 1.0, (1,), np.float32)  # The force.
        self.position = self.velocity = 0.0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)  # Seeds self.np_random.
        self.position, self.velocity = self.np_random.uniform(-2.0, 2.0), 0.0
        return self._observe(), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        self.velocity += float(action[0]) * TIME_STEP
        self.position += self.velocity * TIME_STEP
        reward = max(0.0, 1.0 - abs(self.position))
        terminated = abs(self.position) > TRACK_END
        # Never truncated here: gym.make adds the time limit that is registered below.
        return self._observe(), reward, terminated, False, {}

    def _observe(self) -> Array:
        return np.array([self.position, self.velocity])


def register() -> None:
    # Add reward_threshold=80, and the task has a reward threshold without target_return.
    gym.register("PointMass-v0", entry_point=f"{__name__}:PointMass", max_episode_steps=100)
