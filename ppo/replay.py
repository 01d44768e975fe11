"""A saved agent at work: measured, in a window, or on film."""

from __future__ import annotations

import contextlib
import dataclasses
import importlib.util
import itertools
from pathlib import Path
from typing import Any, Iterator

import torch

from . import checkpoint, environments
from .agent import Agent
from .environments import Env
from .evaluation import Evaluator
from .settings import Settings

_GIF_SECONDS = 4
_VIDEO_SECONDS = 20
_FRAMES_PER_SECOND = 25
_GIF_PIXELS = 320


def evaluate(saved: Path) -> list[float]:
    """The returns of episodes that its training has never seen."""
    settings, _env, agent = _restore(saved)
    evaluator = Evaluator(agent, dataclasses.replace(settings, seed=settings.seed + 2**32))
    return evaluator.returns() + evaluator.returns()


def watch(saved: Path) -> None:
    """Play one episode in a window, or less if the window is closed."""
    _settings, env, agent = _restore(saved, "human")
    for _ in _episode(env, agent):
        if _window_was_closed(env):
            break
    env.close()


def record_video(saved: Path) -> Path:
    """Film an episode, beside the checkpoint: as MP4 where imageio-ffmpeg is installed, and otherwise as a GIF."""
    if not importlib.util.find_spec("imageio_ffmpeg"):
        record(saved, saved.with_suffix(".gif"), _VIDEO_SECONDS)
        return saved.with_suffix(".gif")
    imageio: Any = importlib.import_module("imageio.v2")
    with _filming(saved, _VIDEO_SECONDS) as (frames, rate), imageio.get_writer(
        saved.with_suffix(".mp4"), fps=rate
    ) as video:
        for frame in frames:
            video.append_data(frame)
    return saved.with_suffix(".mp4")


def record(saved: Path, gif: Path, seconds: float = _GIF_SECONDS) -> None:
    """Film the first seconds of an episode."""
    from PIL import Image

    with _filming(saved, seconds) as (frames, rate):
        images = []
        for frame in frames:
            images.append(Image.fromarray(frame))
            images[-1].thumbnail((_GIF_PIXELS, _GIF_PIXELS))
    # A healthy frame may be very dark, but it is never of one colour.
    if all(len(image.getcolors(1) or ()) == 1 for image in images):
        raise RuntimeError("every frame is blank")
    images[0].save(gif, save_all=True, append_images=images[1:], duration=1000 / rate, loop=0)


@contextlib.contextmanager
def _filming(saved: Path, seconds: float) -> Iterator[tuple[Iterator[Any], float]]:
    """An episode's frames, and how many of them make a second."""
    _settings, env, agent = _restore(saved, "rgb_array")
    steps_per_second = env.metadata.get("render_fps") or _FRAMES_PER_SECOND
    stride = max(1, round(steps_per_second / _FRAMES_PER_SECOND))
    steps = itertools.islice(_episode(env, agent), 0, int(seconds * steps_per_second), stride)
    yield (env.render() for _ in steps), steps_per_second / stride
    env.close()


def _restore(saved: Path, render_mode: str | None = None) -> tuple[Settings, Env, Agent]:
    settings, state = checkpoint.load(saved)
    env = environments.make(settings.task, render_mode)
    _follow_with_the_camera(env)
    agent = Agent(env, settings, torch.device("cpu"))
    agent.load_state_dict(state["agent"])
    return settings, env, agent


def _follow_with_the_camera(env: Env) -> None:
    """Use a model's `track` camera. Gymnasium may leave its own standing, and a walker is out of sight in a second."""
    task: Any = env.unwrapped
    if not hasattr(getattr(task, "mujoco_renderer", None), "camera_id"):
        return
    import mujoco

    camera, renderer = mujoco.mj_name2id(task.model, mujoco.mjtObj.mjOBJ_CAMERA, "track"), task.mujoco_renderer
    if camera >= 0 and renderer.camera_id == -1:
        renderer.camera_id = camera
        renderer.default_cam_config = {"type": mujoco.mjtCamera.mjCAMERA_FIXED, "fixedcamid": camera}  # For a window.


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
