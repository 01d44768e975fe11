"""The GPU that this build of torch is for, and whether it is worth using. AMD's builds call theirs `cuda` too."""

from __future__ import annotations

import shutil
import timeit
from typing import Any

import numpy as np
import torch

from . import environments
from .agent import Agent
from .settings import Settings

GPU = "xpu" if getattr(torch.version, "xpu", None) else "cuda"
gpus: Any = getattr(torch, GPU)
"""`torch.cuda` or `torch.xpu`."""


def count(kind: str = "auto") -> int:
    """How many GPUs torch can use, of the kind `cuda`, `rocm` or `xpu`."""
    is_built_for_it = kind in ("auto", GPU) or (kind == "rocm" and getattr(torch.version, "hip", None))
    return int(gpus.device_count()) if is_built_for_it and gpus.is_available() else 0


def faster_for(settings: Settings) -> tuple[torch.device, str]:
    """Where an update takes less time, and that in words. A GPU often loses: small networks leave it waiting."""
    cpu, gpu = torch.device("cpu"), torch.device(GPU)
    if not count():
        driver = ", although there is an NVIDIA driver" if shutil.which("nvidia-smi") else ""
        return cpu, f"This PyTorch can use no GPU{driver}, so the CPU will do the work."
    on_cpu, on_gpu = (_seconds_for_an_update(settings, device) for device in (cpu, gpu))
    # A near tie goes to the CPU, where a seed repeats a run exactly.
    device = gpu if on_gpu < 0.8 * on_cpu else cpu
    times = f"{on_cpu:.2f} s an update on the CPU and {on_gpu:.2f} s on the GPU"
    return device, f"The networks take {times}, so this runs on {device}. --device overrides that."


def _seconds_for_an_update(settings: Settings, device: torch.device) -> float:
    env = environments.make(settings.task)
    agent, rows = Agent(env, settings, device), settings.num_envs * settings.rollout_steps
    observations = np.zeros((settings.num_envs, env.observation_size))
    minibatch = agent.prepare(np.zeros((min(rows, settings.minibatch_size), env.observation_size)))

    def act() -> None:
        with torch.no_grad():
            agent.policy.distribution(agent.prepare(observations)).sample().cpu()

    def learn() -> None:
        choice = agent.policy.distribution(minibatch)
        loss = choice.log_prob(choice.sample()).mean() + agent.critic(minibatch).mean()
        loss.backward()
        loss.cpu()  # A GPU works behind the program's back, until a result is asked for.

    # The least of several, since the first call on a GPU loads its libraries.
    acting, learning = (min(timeit.repeat(job, number=1, repeat=10)) for job in (act, learn))
    return settings.rollout_steps * acting + settings.epochs * rows / len(minibatch) * learning
