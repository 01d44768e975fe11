"""Show a saved agent, in a window or as a GIF."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import Any, Iterator

import torch

from . import checkpoint, environments
from .agent import Agent
from .environments import Env

_GIF_SECONDS = 4
_GIF_FRAMES_PER_SECOND = 25
_GIF_PIXELS = 320


def watch(saved: Path) -> None:
    """Play one episode in a window, or less if the window is closed."""
    env, agent = _restore(saved, "human")
    for _ in _episode(env, agent):
        if _window_was_closed(env):
            break
    env.close()


def record(saved: Path, gif: Path) -> None:
    """Film the first seconds of an episode."""
    from PIL import Image

    env, agent = _restore(saved, "rgb_array")
    steps_per_second = env.metadata.get("render_fps") or _GIF_FRAMES_PER_SECOND
    stride = max(1, round(steps_per_second / _GIF_FRAMES_PER_SECOND))
    frames = []
    for _ in itertools.islice(_episode(env, agent), 0, int(_GIF_SECONDS * steps_per_second), stride):
        pixels: Any = env.render()
        frames.append(Image.fromarray(pixels))
        frames[-1].thumbnail((_GIF_PIXELS, _GIF_PIXELS))
    # A healthy frame may be very dark, but it is never of one colour.
    if all(len(frame.getcolors(1) or ()) == 1 for frame in frames):
        raise RuntimeError("every frame is blank")
    frames[0].save(gif, save_all=True, append_images=frames[1:], duration=1000 * stride / steps_per_second, loop=0)
    env.close()


def _restore(saved: Path, render_mode: str) -> tuple[Env, Agent]:
    settings, state = checkpoint.load(saved)
    env = environments.make(settings.task, render_mode)
    agent = Agent(env, settings, torch.device("cpu"))
    agent.load_state_dict(state["agent"])
    return env, agent


def _episode(env: Env, agent: Agent) -> Iterator[None]:
    """Pause before each step of an evaluation episode."""
    observation, _ = env.reset(seed=0)
    terminated = truncated = False
    while not (terminated or truncated):
        yield
        observation, _, terminated, truncated, _ = env.step(agent.act_deterministically(observation[None])[0])


def _window_was_closed(env: Env) -> bool:
    """MuJoCo's viewer carries on drawing into a window that it has destroyed, so ask before it finds out."""
    viewer = getattr(getattr(env.unwrapped, "mujoco_renderer", env.unwrapped), "viewer", None)
    if not hasattr(viewer, "window"):
        return False
    import glfw

    window = getattr(viewer, "window", None)
    return not window or bool(glfw.window_should_close(window))
