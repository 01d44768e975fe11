"""ale-py's environment, with the API of the installed gym."""

from __future__ import annotations

import importlib
from typing import Any

import gym

from . import say

_NEW_API = tuple(map(int, gym.__version__.split(".")[:2])) >= (0, 26)
_MODES = ["human", "rgb_array"]


class AtariEnv(gym.Env):  # type: ignore[misc]
    metadata = {"render.modes": _MODES, "render_modes": _MODES, "render_fps": 30}  # noqa: RUF012

    def __init__(self, **options: Any) -> None:
        ale_py = importlib.import_module("ale_py")
        say(f"gym's Atari games run on ale-py {ale_py.__version__}, so scores can differ from published ones.")
        self._game = ale_py.env.AtariEnv(**options)
        self._seed: int | None = None
        self._frameskip, self.render_mode = self._game._frameskip, options.get("render_mode")
        self.action_space = gym.spaces.Discrete(int(self._game.action_space.n))
        self.observation_space = gym.spaces.Box(0, 255, self._game.observation_space.shape, "uint8")
        self.seed()

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_game"), name)

    def seed(self, seed: int | None = None) -> list[int]:
        self.np_random, used = gym.utils.seeding.np_random(seed)
        self._seed = seed
        return [used]

    def reset(self, *, seed: int | None = None, return_info: bool = False, options: Any = None) -> Any:
        if seed is not None:
            self.seed(seed)
        observation, info = self._game.reset(seed=self._seed)
        self._seed = None
        return (observation, info) if _NEW_API or return_info else observation

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = self._game.step(action)
        if _NEW_API:
            return observation, reward, terminated, truncated, info
        limit = {"TimeLimit.truncated": True} if truncated and not terminated else {}
        return observation, reward, terminated or truncated, {**info, **limit, "ale.lives": info["lives"]}

    def render(self, mode: str = "human") -> Any:
        frame = self._game.ale.getScreenRGB()
        if (self.render_mode if _NEW_API else mode) != "human" or self.render_mode == "human":
            return frame
        opencv = importlib.import_module("cv2")
        opencv.imshow("Atari", frame[..., ::-1])
        return opencv.waitKey(1)
