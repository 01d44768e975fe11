"""Probes of DeepMind's control suite."""

from __future__ import annotations

from typing import Any, Callable

from .proof import expect


def step(note: Callable[..., None]) -> None:
    task = _cartpole()
    task.reset()
    reward = task.step([0.0]).reward
    expect(reward > 0.9, f"an upright pole earns only {reward}")


def wrapped(note: Callable[..., None]) -> None:
    import gymnasium
    import shimmy  # noqa: F401 - this registers the tasks

    task = gymnasium.make("dm_control/cartpole-balance-v0")
    task.reset(seed=0)
    task.step(task.action_space.sample())


def render(note: Callable[..., None]) -> None:
    task = _cartpole()
    task.reset()
    expect(task.physics.render(64, 64, camera_id=0).any(), "the frame is black")


def _cartpole() -> Any:
    from dm_control import suite

    return suite.load("cartpole", "balance", task_kwargs={"random": 0})
