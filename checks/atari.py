"""Probes of the Atari games."""

from __future__ import annotations

from typing import Any, Callable

from .proof import expect


def emulator(note: Callable[..., None]) -> None:
    import ale_py

    ale_py.ALEInterface()


def pong(note: Callable[..., None]) -> None:
    import ale_py  # noqa: F401 - this registers the games
    import gymnasium

    library: Any = gymnasium
    game = library.wrappers.AtariPreprocessing(library.make("ALE/Pong-v5", frameskip=1))
    game.reset(seed=0)
    steps = [game.step(0) for _ in range(100)]
    frame, score = steps[-1][0], sum(step[1] for step in steps)
    expect(frame.shape == (84, 84) and frame.any(), f"the frame is blank, or has the shape {frame.shape}")
    expect(score < 0, "a player who stands still should lose points")
