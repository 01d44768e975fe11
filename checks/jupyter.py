"""Probes of the environment's Jupyter kernel."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Callable

from .proof import expect

_SECONDS = 120


def load(note: Callable[..., None]) -> None:
    import ipykernel.kernelapp  # noqa: F401


def start(note: Callable[..., None]) -> None:
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import KernelManager

    own_kernels = KernelSpecManager(kernel_dirs=[str(Path(sys.prefix, "share", "jupyter", "kernels"))])
    kernel = KernelManager(kernel_name="python3", kernel_spec_manager=own_kernels)
    kernel.start_kernel(env={**os.environ, "IPYTHONDIR": str(Path.cwd())})  # Or it writes a history for the user.
    try:
        client = kernel.client()
        client.start_channels()
        client.wait_for_ready(_SECONDS)
        check = f"import sys\nif sys.prefix != {sys.prefix!a}: raise ValueError(sys.prefix)"
        reply = client.execute(check, reply=True, timeout=_SECONDS)["content"]
        client.stop_channels()
    finally:
        kernel.shutdown_kernel(now=True)
    expect(reply["status"] == "ok", f"the kernel runs another Python: {reply.get('evalue')}")
