"""Probes of Gymnasium and of the old gym, in every generation of their API."""

from __future__ import annotations

import importlib
import importlib.util
import re
from typing import Any, Callable

_CLASSIC_TASK = "CartPole-v1"
_STEPS = 5


def load(note: Callable[..., None]) -> None:
    library = _library()
    note(name=library.__name__, version=library.__version__)


def step(note: Callable[..., None]) -> None:
    task = _library().make(task_id())
    task.reset()
    for _ in range(_STEPS):
        task.step(task.action_space.sample() * 0)
    note(task=task_id(), steps=_STEPS)


def render(note: Callable[..., None]) -> None:
    """Gymnasium has a renderer of its own, which accepts fewer values of MUJOCO_GL than MuJoCo does."""
    if task_id() == _CLASSIC_TASK:
        return
    mode_at_make = _release() >= (0, 26)
    task = _library().make(task_id(), **({"render_mode": "rgb_array"} if mode_at_make else {}))
    task.reset()
    frame = task.render() if mode_at_make else task.render(mode="rgb_array")
    note(brightest=int(frame.max()))


def task_id() -> str:
    """The newest version, as the training takes it. Before gym 0.24, MuJoCo's tasks all need mujoco-py."""
    if _release() < (0, 24):
        return _CLASSIC_TASK
    return "InvertedPendulum-v5" if _release() >= (1, 0) else "InvertedPendulum-v4"


def _release() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", _library().__version__)))


def _library() -> Any:
    spec = importlib.util.find_spec("gymnasium")
    return importlib.import_module("gymnasium" if spec and spec.origin else "gym")
