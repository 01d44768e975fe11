"""The GPU that this build of torch is for. AMD's builds call theirs `cuda`, as NVIDIA's do."""

from __future__ import annotations

from typing import Any

import torch

GPU = "xpu" if getattr(torch.version, "xpu", None) else "cuda"
gpus: Any = getattr(torch, GPU)
"""`torch.cuda` or `torch.xpu`."""


def count(kind: str = "auto") -> int:
    """How many GPUs torch can use, of the kind `cuda`, `rocm` or `xpu`."""
    is_built_for_it = kind in ("auto", GPU) or (kind == "rocm" and getattr(torch.version, "hip", None))
    return int(gpus.device_count()) if is_built_for_it and gpus.is_available() else 0
