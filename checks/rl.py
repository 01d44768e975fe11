"""Probes of TorchRL."""

from __future__ import annotations

import importlib
from typing import Any, Callable

from .tasks import task_id

_STEPS = 5


def load(note: Callable[..., None]) -> None:
    for name in ("torch", "tensordict", "torchrl", "torchrl.envs"):
        importlib.import_module(name)


def rollout(note: Callable[..., None]) -> None:
    """A rollout in TorchRL's own pendulum, which needs neither Gymnasium nor MuJoCo. Early releases have none."""
    import torchrl.envs

    if hasattr(torchrl.envs, "PendulumEnv"):
        note(steps=_roll_out(torchrl.envs.PendulumEnv()))


def task_rollout(note: Callable[..., None]) -> None:
    """The whole stack in one process, as a training script has it."""
    from torchrl.envs.libs.gym import GymEnv

    note(steps=_roll_out(GymEnv(task_id())))


def extension(note: Callable[..., None]) -> None:
    """Prioritized replay is what the compiled extension is for."""
    import torch

    importlib.import_module("torchrl._torchrl")
    from torchrl.data import ListStorage, PrioritizedReplayBuffer

    buffer = PrioritizedReplayBuffer(alpha=0.7, beta=0.9, storage=ListStorage(8), collate_fn=torch.stack)
    buffer.extend(list(torch.zeros(8, 1)))
    buffer.sample(4)


def _roll_out(environment: Any) -> int:
    return int(environment.rollout(_STEPS).batch_size[0])
