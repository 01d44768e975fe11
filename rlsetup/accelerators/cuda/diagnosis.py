"""Why a build of PyTorch doesn't compute on the NVIDIA GPU, and whether another build would."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from rlsetup.accelerators import torch_builds
from rlsetup.accelerators.cuda import fit
from rlsetup.known_issues.verdicts import as_warning, failure
from rlsetup.model.findings import Finding
from rlsetup.model.machine import Machine
from rlsetup.model.remedies import Replan
from rlsetup.model.versions import parse
from rlsetup.planning import planner
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

_NO_KERNEL = re.compile(r"no kernel image|not compatible with the current PyTorch|does not include kernels")
_OLD_DRIVER = re.compile(r"driver on your system is too old|driver version is insufficient")
_NO_MEMORY = re.compile(r"out of memory|ALLOC_FAILED")
_NOT_VISIBLE = re.compile(
    r"no NVIDIA driver|No CUDA GPUs|no CUDA-capable device|CUDA unknown error|invalid device ordinal"
    r"|cudaGetDeviceCount|driver initialization failed|busy or unavailable|not compiled with CUDA"
)
_LIBRARY = re.compile(r"CUBLAS_STATUS_|cudnn|unable to find an engine", re.IGNORECASE)


def judge_build(
    version: str, cuda: str | None, arch_list: Sequence[str], error: str, machine: Machine, card: str | None = None
) -> Finding | None:
    """The finding for a torch that didn't compute on this machine's GPU; None if these facts don't explain it.

    `cuda` is `torch.version.cuda`, `arch_list` is `torch.cuda.get_arch_list()`, and `error` is all that torch said.
    `card` is the name of the one that failed, where that is known.
    """
    if cuda is None:
        gpus = ", ".join(gpu.name for gpu in machine.gpus)
        summary = _("{version} is a CPU build, and can't use {gpus}").format(version=version, gpus=gpus)
        return _with_better_build(failure("torch-cpu-build", "torch", summary), machine) if gpus else None
    tried = replace(machine, gpus=tuple(gpu for gpu in machine.gpus if card and gpu.name in card) or machine.gpus)
    misfit = _old_driver(version, cuda, error, machine) or _no_kernels(version, cuda, arch_list, error, tried)
    if misfit:
        return _with_better_build(misfit, machine)
    said = error.strip().rpartition("\n")[2]
    if _NO_MEMORY.search(error):
        fix = _("Close the programs that use the GPU; nvidia-smi lists them.")
        return failure(
            "cuda-out-of-memory", "torch", _("the GPU has no memory left for even a tiny test"), said, fix=fix
        )
    if _NOT_VISIBLE.search(error):
        return failure("gpu-not-visible", "torch", _("{version} finds no usable GPU").format(version=version), said)
    if _LIBRARY.search(error):
        return failure(
            "cuda-library-failed", "torch", _("a CUDA library of {version} fails").format(version=version), said
        )
    return None


def _old_driver(version: str, cuda: str, error: str, machine: Machine) -> Finding | None:
    system = fit.driver_system(machine)
    if not (_OLD_DRIVER.search(error) or (machine.driver and not fit.can_load(system, machine.driver, cuda))):
        return None
    needs = _("This build has CUDA {cuda}, which needs driver {needed} or newer; yours is {driver}.")
    return failure(
        "driver-too-old",
        "torch",
        _("{version} needs a newer NVIDIA driver").format(version=version),
        needs.format(cuda=cuda, needed=fit.driver_needed(system, cuda), driver=machine.driver or "?"),
        _("Drivers: {link}").format(link=fit.DRIVER_DOWNLOADS),
    )


def _no_kernels(version: str, cuda: str, arch_list: Sequence[str], error: str, machine: Machine) -> Finding | None:
    # torch lists no kernels once CUDA has failed to start, and then the table is asked.
    build = torch_builds.find(machine.os, parse(version), f"cu{cuda.replace('.', '')}")
    kernels = [name for name in arch_list if name.startswith("sm_")] or [
        f"sm_{sm}" for sm in (build.sm if build else ())
    ]
    unserved = [
        gpu for gpu in machine.gpus if gpu.visible and gpu.capability and not fit.serves(kernels, gpu.capability)
    ]
    if not (_NO_KERNEL.search(error) or (kernels and unserved)):
        return None
    gpus = ", ".join(map(str, unserved or machine.gpus)) or "GPU"
    summary = _("{version} has no kernels for {gpus}").format(version=version, gpus=gpus)
    has = _("This build has kernels for {kernels}.").format(kernels=", ".join(kernels)) if kernels else ""
    return failure(
        "no-kernel-image", "torch", summary, has, _("Neither a new driver nor the CUDA Toolkit changes that.")
    )


def _with_better_build(finding: Finding, machine: Machine) -> Finding:
    """Where no build can use the GPU, training on the CPU is the best there is, and so only a warning."""
    try:
        plan = planner.plan(machine)
    except Problem as obstacle:
        return replace(
            finding,
            evidence=(*finding.evidence, obstacle.message),
            fix=obstacle.hint or finding.fix,
            commands=tuple(map(tuple, obstacle.commands)),
        )
    if plan.cpu_beside_gpu:
        fix = " ".join(plan.warnings) or _("No build of PyTorch can use this GPU, so train on the CPU.")
        return as_warning(replace(finding, fix=fix))
    fix = _("Switch to the {variant} build of torch {version}, which runs on your GPU and driver.")
    return replace(
        finding,
        fix=fix.format(variant=plan.variant, version=parse(plan.packages["torch"])),
        remedy=Replan(("torch",)),
    )
