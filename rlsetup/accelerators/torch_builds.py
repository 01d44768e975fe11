"""PyTorch's builds, from torch-builds.json, and a best guess at those that it doesn't list."""

from __future__ import annotations

import functools
import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from packaging.version import Version

PATH = Path(__file__).with_name("torch-builds.json")

# What PyPI's untagged Linux wheel is, from each torch release on. Source: the wheels' own requirements.
_PYPI_LINUX = {
    "x86_64": (
        *(("1.7", "cu102"), ("1.13", "cu117"), ("2.1", "cu121"), ("2.5", "cu124")),
        *(("2.7", "cu126"), ("2.8", "cu128"), ("2.11", "cu130"), ("2.15", "cu132")),
    ),
    "arm64": (("2.11", "cu130"), ("2.15", "cu132")),
}
_CUDA_VARIANT = re.compile(r"cu([1-9]\d)(\d)")


@dataclass(frozen=True)
class Build:
    """One release of torch in one variant. `sm` lists its kernels, as major * 10 + minor."""

    torch: Version
    variant: str
    pythons: tuple[str, ...]
    sm: tuple[int, ...]
    torchvision: str
    torchaudio: str
    numpy2: bool
    inferred: bool = False
    """The table has this from a neighbouring release or from users' reports."""
    listed: bool = True
    """False if all but its version and variant are guessed."""

    @property
    def cuda(self) -> str | None:
        return cuda_of(self.variant)

    @property
    def for_gpu(self) -> bool:
        return self.variant != "cpu"

    def __str__(self) -> str:
        return f"{self.torch}+{self.variant}"


@functools.cache
def cuda_of(variant: str) -> str | None:
    """`12.6` for `cu126`; None for a variant without CUDA."""
    match = _CUDA_VARIANT.fullmatch(variant)
    return f"{match[1]}.{match[2]}" if match else None


def cuda_number(variant: str) -> int:
    """A number to order variants by: 126 for `cu126`, 0 without CUDA."""
    return int(variant[2:]) if cuda_of(variant) else 0


@functools.cache
def builds(os: str) -> tuple[Build, ...]:
    """The table's builds for a system. It has none for macOS, whose releases follow Linux's CPU builds."""
    if os not in ("windows", "linux"):
        return tuple(build for build in builds("linux") if not build.cuda)
    return tuple(_build(row) for row in json.loads(PATH.read_bytes())["builds"] if row["os"] == os)


@functools.cache
def newest_torch() -> Version:
    return max(build.torch for build in builds("linux"))


@functools.cache
def find(os: str, torch: Version, variant: str) -> Build | None:
    """The listed build, else a guess from the nearest older one. None if it is older than the table."""
    kin = [build for build in builds(os) if bool(build.cuda) == bool(cuda_of(variant))]
    older = [build for build in kin if build.torch <= Version(torch.base_version)]
    if not older:
        return None
    wanted = cuda_number(variant)
    model = max(older, key=lambda build: (-abs(cuda_number(build.variant) - wanted), build.torch))
    if (model.torch, model.variant) == (torch, variant):
        return model
    # Kernels go with the toolkit, and everything else with the release.
    release = max(older, key=lambda build: build.torch)
    return replace(release, torch=torch, variant=variant, sm=model.sm, listed=False)


def untagged_variant(os: str, arch: str, torch: Version) -> str:
    """What PyPI's wheel is, whose version doesn't say: the CPU build, except on Linux."""
    steps = _PYPI_LINUX.get(arch, ()) if os == "linux" else ()
    return next((variant for since, variant in reversed(steps) if torch.release >= Version(since).release), "cpu")


def _build(row: dict[str, Any]) -> Build:
    return Build(
        torch=Version(row["torch"]),
        variant=row["variant"],
        pythons=tuple(row["python"]),
        sm=tuple(row["sm"]),
        torchvision=row["torchvision"],
        torchaudio=row["torchaudio"],
        numpy2=row["numpy2"],
        inferred=row["confidence"] != "source",
        listed=row["confidence"] != "guessed",
    )
