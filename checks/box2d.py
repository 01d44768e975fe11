"""Probes of Box2D."""

from __future__ import annotations

from typing import Any, Callable

from .proof import expect

_SOLVED = 200


def fall(note: Callable[..., None]) -> None:
    import Box2D

    world = Box2D.b2World(gravity=(0, -10))
    body = world.CreateDynamicBody()
    world.Step(0.1, 1, 1)
    expect(body.position.y < 0, "the body didn't fall")


def land(note: Callable[..., None]) -> None:
    import gymnasium
    from gymnasium.envs.box2d import lunar_lander

    lander: Any = lunar_lander
    task = gymnasium.make(max(name for name in gymnasium.registry if name.startswith("LunarLander-v")))
    score = sum(lander.demo_heuristic_lander(task, seed=seed) for seed in range(3)) / 3
    expect(score >= _SOLVED, f"the heuristic lander scores only {score:.0f}")
