"""A MuJoCo task of your own, to copy and change: slide the puck in puck.xml onto the goal, and keep it there.

python train.py --set task=Puck
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from ..environments import Array, gym

MODEL = Path(__file__).with_suffix(".xml")
FRAME_SKIP = 4  # Steps of the physics for each action.


class Puck(gym.Env):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 25}  # noqa: RUF012 - as Gymnasium has it

    def __init__(self, render_mode: str | None = None) -> None:
        import mujoco  # Only now: MUJOCO_GL is read at the import.

        self.mujoco, self.render_mode, self.renderer = mujoco, render_mode, None
        # As text, because MuJoCo before 4.2 can't open a path with Chinese in it.
        self.model = mujoco.MjModel.from_xml_string(MODEL.read_text("utf-8"))
        self.data = mujoco.MjData(self.model)
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (self.model.nq + self.model.nv,), np.float64)
        self.action_space = gym.spaces.Box(*self.model.actuator_ctrlrange.T.astype(np.float32))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)  # Seeds self.np_random.
        self.mujoco.mj_resetData(self.model, self.data)
        self.data.qpos[:] = self.np_random.uniform(-1.0, 1.0, self.model.nq)
        self.mujoco.mj_forward(self.model, self.data)
        return self._observe(), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        self.data.ctrl[:] = action
        self.mujoco.mj_step(self.model, self.data, FRAME_SKIP)
        distance = np.linalg.norm(self.data.body("puck").xpos[:2] - self.data.site("goal").xpos[:2])
        return self._observe(), max(0.0, 1.0 - float(distance)), False, False, {}

    def render(self) -> Any:
        renderer = self.renderer = self.renderer or self.mujoco.Renderer(self.model, 480, 480)
        renderer.update_scene(self.data, camera="above")
        return renderer.render()

    def close(self) -> None:
        self.renderer = None

    def _observe(self) -> Array:
        return np.concatenate([self.data.qpos, self.data.qvel])


def register() -> None:
    gym.register("Puck-v0", entry_point=f"{__name__}:Puck", max_episode_steps=100, reward_threshold=85)
