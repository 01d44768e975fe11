"""Facts that show where the work ran, and that the device computes what a CPU does."""

from __future__ import annotations

import ctypes
import sys
from typing import Iterable

import torch
from torch import Tensor

from . import devices
from .networks import MLP
from .trainer import Trainer


def difference_from_cpu(device: torch.device) -> float:
    """The worst relative error of a forward and backward pass on the device, against float64 on the CPU."""
    reference = _forward_and_backward(torch.device("cpu"), torch.float64)
    measured = _forward_and_backward(device, torch.float32)
    errors = [(theirs.cpu() - ours).norm() / ours.norm() for ours, theirs in zip(reference, measured)]
    return float(torch.stack(errors).max())


def _forward_and_backward(device: torch.device, dtype: torch.dtype) -> list[Tensor]:
    torch.manual_seed(0)
    network = MLP(16, (64, 64), 4, output_gain=1.0, amp=False).to(device, dtype)
    outputs = network(torch.randn(128, 16).to(device, dtype))
    return [outputs.detach(), *torch.autograd.grad(outputs.square().mean(), list(network.parameters()))]


def placement(trainer: Trainer) -> dict[str, list[str]]:
    """The devices that held the tensors of the last update."""
    return {
        "parameters": _devices(trainer.parameters),
        "batches": _devices(trainer.last_batch or ()),
        "gradients": _devices(parameter.grad for parameter in trainer.parameters),
    }


def _devices(tensors: Iterable[Tensor | None]) -> list[str]:
    return sorted({str(tensor.device) for tensor in tensors if tensor is not None})


def policy_weights(trainer: Trainer) -> Tensor:
    return torch.cat([weight.detach().flatten() for weight in trainer.agent.policy.parameters()]).cpu()


def peak_memory(device: torch.device) -> int:
    """In bytes: what tensors took on a GPU, or all that the process took on a CPU."""
    if device.type == devices.GPU:
        return int(devices.gpus.max_memory_allocated(device))
    return _peak_resident_bytes()


if sys.platform == "win32":

    def _peak_resident_bytes() -> int:
        # PROCESS_MEMORY_COUNTERS: two 32-bit fields, then eight sizes, of which the first is the peak working set.
        counters = (ctypes.c_uint64 * 9)()
        ctypes.WinDLL("psapi").GetProcessMemoryInfo(ctypes.c_void_p(-1), counters, ctypes.sizeof(counters))
        return int(counters[1])

else:
    import resource

    def _peak_resident_bytes() -> int:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
