"""Facts about a computer, detected here or read from a machine file."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

DriverState = Literal["ok", "no-gpu", "no-driver", "failed"]
"""`failed` is a query that failed or hung: whether there is a GPU is then unknown, which is not the same as none."""

_SYSTEMS = {"windows": ("win", "win32", "win64"), "linux": ("wsl",), "macos": ("darwin", "mac", "macosx")}
_ARCHITECTURES = {"x86_64": ("amd64", "x64", "x86-64"), "x86": ("i386", "i686", "win32"), "arm64": ("aarch64",)}


@dataclass(frozen=True)
class Gpu:
    """A GPU that some build of torch may compute on."""

    name: str
    capability: tuple[int, int] | None = None
    visible: bool = True
    """False if CUDA_VISIBLE_DEVICES hides it."""
    accelerator: str = "cuda"

    def __str__(self) -> str:
        return "{} ({}.{})".format(self.name, *self.capability) if self.capability else self.name


@dataclass(frozen=True)
class Machine:
    os: str
    """`windows`, `linux` or `macos`."""
    arch: str
    """The target Python's: `x86_64`, `x86` or `arm64`."""
    python: str
    """The target Python's series, such as `3.11`."""
    driver_state: DriverState = "no-gpu"
    driver: str | None = None
    gpus: tuple[Gpu, ...] = ()
    other_gpus: tuple[str, ...] = ()
    """Names of display adapters from other makers."""
    driver_error: str = ""
    avx: bool | None = None
    wsl: bool = False
    glibc: str | None = None
    toolkit: str | None = None
    """The version of an installed CUDA Toolkit, which wheels don't need."""
    driver_cuda: str | None = None
    """The newest CUDA that the driver says it supports. Builds need only the same major version."""
    absent_gpus: tuple[str, ...] = ()
    """NVIDIA cards that Windows remembers, while none is there: switched off, or removed."""
    device_ids: tuple[tuple[str, str], ...] = ()
    """The names in `other_gpus` with their PCI device ids, since many chips are called just "Radeon Graphics"."""

    @property
    def gpus_to_serve(self) -> tuple[Gpu, ...]:
        """Newest first. If all are hidden, all count: the variable won't be set for ever."""
        counted = [gpu for gpu in self.gpus if gpu.visible] or self.gpus
        return tuple(sorted(counted, key=lambda gpu: gpu.capability or (0, 0), reverse=True))


def parse_capability(text: str) -> tuple[int, int] | None:
    """From `8.6` or `sm_86`."""
    match = re.fullmatch(r"([1-9][0-9]?)\.([0-9])|sm_([1-9][0-9]?)([0-9])", text.strip())
    return (int(match[1] or match[3]), int(match[2] or match[4])) if match else None


def canonical_os(name: str) -> str | None:
    return _canonical(name, _SYSTEMS)


def canonical_arch(name: str) -> str | None:
    return _canonical(name, _ARCHITECTURES)


def _canonical(name: str, aliases: dict[str, tuple[str, ...]]) -> str | None:
    return next((proper for proper, others in aliases.items() if name.strip().lower() in (proper, *others)), None)
