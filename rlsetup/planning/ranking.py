"""Which builds can use a machine's GPUs, and which of them is best."""

from __future__ import annotations

from rlsetup.accelerators import torch_builds
from rlsetup.accelerators.cuda import fit
from rlsetup.accelerators.torch_builds import Build
from rlsetup.model.machine import Gpu
from rlsetup.planning.inputs import LEGACY_BUILDS, PlanInputs

Rank = tuple[object, ...]
"""Higher is better."""

LAST_TORCH_FOR_KEPLER = (2, 3, 1)
"""Later builds have Kepler's kernels, but bring cuDNN 9, which dropped it."""


def has_kernels(build: Build, gpu: Gpu) -> bool:
    """For a GPU that the table doesn't know, whether there is hope; the kernel test after the install settles it."""
    if gpu.capability is None:
        return bool(build.cuda)
    if fit.is_new_gpu(gpu.capability):
        return fit.serves(build.sm, fit.GENERATIONS[-1].first)
    return fit.serves(build.sm, gpu.capability)


def driver_loads(request: PlanInputs, build: Build) -> bool:
    driver = request.machine.driver
    return bool(driver and build.cuda and fit.can_load(fit.driver_system(request.machine), driver, build.cuda))


def driver_knows(request: PlanInputs, gpu: Gpu) -> bool:
    return gpu.capability is None or fit.driver_knows(request.machine.driver or "0", gpu.capability)


def served(request: PlanInputs, build: Build) -> list[Gpu]:
    """The GPUs that this build runs on, newest first."""
    if not driver_loads(request, build):
        return []
    return [gpu for gpu in request.gpus if has_kernels(build, gpu) and driver_knows(request, gpu)]


def too_new_for_kepler(request: PlanInputs, build: Build) -> bool:
    kepler = any(gpu.capability and gpu.capability < (5, 0) for gpu in served(request, build))
    return kepler and build.torch.release > LAST_TORCH_FOR_KEPLER


def device_rank(request: PlanInputs, build: Build, on_gpu: bool) -> Rank:
    """On the GPU, the newest card counts first and then the number of cards. Off it, a CUDA build is dead weight."""
    if not on_gpu:
        return (not build.cuda,)
    gpus = served(request, build)
    return (gpus[0].capability or (0, 0), len(gpus))


def release_rank(request: PlanInputs, build: Build) -> Rank:
    if request.profile == "legacy":
        release = str(build.torch)
        return (build.variant == LEGACY_BUILDS[release], -list(LEGACY_BUILDS).index(release))
    return (not too_new_for_kepler(request, build), build.torch, *_variant_rank(request, build))


def _variant_rank(request: PlanInputs, build: Build) -> Rank:
    """Within one release: a toolkit that the driver supports in full, then PyTorch's default, then the nearest."""
    number = torch_builds.cuda_number(build.variant)
    if any(gpu.capability and fit.is_new_gpu(gpu.capability) for gpu in request.gpus):
        return (number,)
    supported = fit.cuda_supported(fit.driver_system(request.machine), request.machine.driver or "0") or "0"
    in_full = fit.numbers(build.cuda or "0") <= fit.numbers(supported)
    is_default = build.variant == torch_builds.untagged_variant("linux", "x86_64", build.torch)
    return (in_full, is_default, not build.inferred, number if in_full else -number)
