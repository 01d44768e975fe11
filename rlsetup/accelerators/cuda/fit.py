"""Does a build run on a GPU and its driver? It needs kernels for the one, and a CUDA that the other can load."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from rlsetup.accelerators.torch_builds import Build
from rlsetup.model.machine import Gpu, Machine

Capability = tuple[int, int]

DRIVER_DOWNLOADS = "https://www.nvidia.com/drivers"
NEWEST_DRIVER_BRANCH = 620
_BRANCH_WIDTH = 5


@dataclass(frozen=True)
class Generation:
    """GPUs from the capability `first` on. The other numbers are driver branches."""

    name: str
    first: Capability
    first_driver: int = 0
    last_driver: int | None = None
    unknown_from: int | None = None
    """Drivers this new certainly can't run it. Short of that, a driver that reports a GPU is believed."""


# Source: the architecture matrix at docs.nvidia.com/datacenter/tesla/drivers.
GENERATIONS = (
    Generation("Fermi", (2, 0), last_driver=390, unknown_from=525),
    Generation("Kepler", (3, 0), last_driver=470, unknown_from=525),
    Generation("Maxwell", (5, 0), last_driver=580),
    Generation("Pascal", (6, 0), last_driver=580),
    Generation("Volta", (7, 0), last_driver=580),
    Generation("Turing", (7, 5)),
    Generation("Ampere", (8, 0)),
    Generation("Ada", (8, 9)),
    Generation("Hopper", (9, 0)),
    Generation("Blackwell", (10, 0), first_driver=570),
)
_NEWEST_MAJOR = 12
# Jetson chips run only their own kernels. Source: torch/cuda/__init__.py.
_JETSON = {(5, 3), (6, 2), (7, 2), (8, 7)}

# Any build of a CUDA major version runs from this driver on, as (Windows, Linux).
# Source: docs.nvidia.com/deploy/cuda-compatibility, and uv's crates/uv-torch/src/backend.rs.
_FLOORS = {10: ("441.22", "440.33"), 11: ("452.39", "450.80.02"), 12: ("528.33", "525.60.13"), 13: ("580", "580")}

# The driver that came with each toolkit. Source: the CUDA Toolkit's release notes; bare branches are inferred.
_TOOLKIT_DRIVERS = {
    "10.2": ("441.22", "440.33"),
    "11.0": ("451.22", "450.36.06"),
    "11.1": ("456.38", "455.23"),
    "11.3": ("465.89", "465.19.01"),
    "11.4": ("471.11", "470.42.01"),
    "11.6": ("511.23", "510.39.01"),
    "11.7": ("516.01", "515.43.04"),
    "11.8": ("520.06", "520.61.05"),
    "12.0": ("527.41", "525.60.13"),
    "12.1": ("531.14", "530.30.02"),
    "12.2": ("536.25", "535.54.03"),
    "12.4": ("551.61", "550.54.14"),
    "12.6": ("560.76", "560.28.03"),
    "12.8": ("570.65", "570.26"),
    "12.9": ("576.02", "575.51.03"),
    "13.0": ("580", "580.65.06"),
    "13.1": ("590", "590.44.01"),
    "13.2": ("595", "595"),
    "13.3": ("610", "610.43.02"),
    "13.4": ("615", "615"),
    "13.5": ("620", "620"),
}


@functools.cache
def numbers(version: str) -> tuple[int, ...]:
    """A driver's or CUDA's version in a form that compares: (552, 22) for `552.22`."""
    return tuple(map(int, re.findall(r"\d{1,9}", version))) or (0,)


def serves(sm: Iterable[int | str], capability: Capability) -> bool:
    """Whether kernels such as 86 or `sm_86` run on a GPU: the same major, and a minor no higher.

    PTX entries (`compute_86`) don't count, since only a driver as new as the build's toolkit can compile them.
    """
    for entry in sm:
        if match := re.fullmatch(r"(?:sm_)?(\d+)(\d)([a-z]?)", str(entry)):
            kernel = (int(match[1]), int(match[2]))
            exact_only = capability in _JETSON or kernel in _JETSON or match[3] == "a"
            if kernel == capability or (not exact_only and kernel[0] == capability[0] and kernel < capability):
                return True
    return False


def has_kernels(build: Build, gpu: Gpu) -> bool:
    """For a GPU that the table doesn't know, whether there is hope; the kernel test after the install settles it."""
    if gpu.capability is None:
        return bool(build.cuda)
    return serves(build.sm, GENERATIONS[-1].first if is_new_gpu(gpu.capability) else gpu.capability)


def driver_system(machine: Machine) -> str:
    """Whose driver numbers apply: WSL uses the driver of Windows."""
    return "windows" if machine.wsl else machine.os


def driver_needed(os: str, cuda: str) -> str:
    """The oldest driver that loads builds for this CUDA. For a CUDA newer than the table, a lower bound."""
    major = numbers(cuda)[0]
    if major > max(_FLOORS):
        return str(NEWEST_DRIVER_BRANCH + _BRANCH_WIDTH)
    return _FLOORS[max(major, min(_FLOORS))][os != "windows"]


@functools.cache
def can_load(os: str, driver: str, cuda: str) -> bool:
    return numbers(driver) >= numbers(driver_needed(os, cuda))


@functools.cache
def cuda_supported(os: str, driver: str) -> str | None:
    """About what nvidia-smi shows as "CUDA Version". Of the builds, it limits only the major version."""
    reached = [cuda for cuda, first in _TOOLKIT_DRIVERS.items() if numbers(driver) >= numbers(first[os != "windows"])]
    return reached[-1] if reached else None


def driver_steps(os: str) -> list[str]:
    """The drivers at which more builds or GPUs become usable, oldest first."""
    floors = {pair[os != "windows"] for pair in _FLOORS.values()}
    firsts = {str(generation.first_driver) for generation in GENERATIONS if generation.first_driver}
    return sorted(floors | firsts, key=numbers)


def generation(capability: Capability) -> Generation:
    return next((known for known in reversed(GENERATIONS) if capability >= known.first), GENERATIONS[0])


def driver_knows(driver: str, capability: Capability) -> bool:
    """Whether the driver is neither from before the GPU nor from long after its support ended."""
    branch, known = numbers(driver)[0], generation(capability)
    return branch >= known.first_driver and (known.unknown_from is None or branch < known.unknown_from)


def past_support(driver: str, capability: Capability) -> bool:
    """Whether the driver comes after the GPU's last branch. On Windows, 581 and 582 are still of the 580 branch."""
    last = generation(capability).last_driver
    return last is not None and numbers(driver)[0] // 10 > last // 10


def is_new_gpu(capability: Capability) -> bool:
    return capability[0] > _NEWEST_MAJOR


def is_new_driver(driver: str) -> bool:
    return numbers(driver)[0] >= NEWEST_DRIVER_BRANCH + _BRANCH_WIDTH
