"""The probe of Gymnasium-Robotics. A maze would pass with a MuJoCo that breaks the arms."""

from __future__ import annotations

from typing import Callable

from .proof import expect


def reach(note: Callable[..., None]) -> None:
    import gymnasium
    import gymnasium_robotics  # noqa: F401 - this registers the tasks
    import numpy

    task = gymnasium.make(max(name for name in gymnasium.registry if name.startswith("FetchReach-v")))
    seen, info = task.reset(seed=0)
    for _ in range(20):
        push = numpy.clip(10 * (seen["desired_goal"] - seen["achieved_goal"]), -1, 1)
        seen, _reward, _terminated, _truncated, info = task.step(numpy.append(push, 0))
    expect(info["is_success"], "the gripper didn't reach its goal")
