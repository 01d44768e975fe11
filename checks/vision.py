"""Probes of torchvision. An import isn't enough: its operators are loaded late, and each device has its own."""

from __future__ import annotations

from typing import Callable

from .proof import expect
from .pytorch import gpu_type


def on_cpu(note: Callable[..., None]) -> None:
    _suppress_overlap("cpu")


def on_gpu(note: Callable[..., None]) -> None:
    _suppress_overlap(gpu_type())


def _suppress_overlap(device: str) -> None:
    import torch
    import torchvision

    boxes = torch.tensor([[0.0, 0.0, 1.0, 1.0], [0.0, 0.0, 1.0, 0.9]], device=device)
    kept = torchvision.ops.nms(boxes, torch.tensor([0.5, 0.9], device=device), 0.5).tolist()
    expect(kept == [1], f"nms kept the boxes {kept}")
