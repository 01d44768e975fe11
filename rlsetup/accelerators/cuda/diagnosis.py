"""Why a build of PyTorch doesn't compute on the NVIDIA GPU."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rlsetup.accelerators import torch_builds
from rlsetup.accelerators.cuda import fit
from rlsetup.known_issues import catalogue
from rlsetup.known_issues.verdicts import failure
from rlsetup.model.findings import Finding
from rlsetup.model.machine import Machine
from rlsetup.model.probes import ProbeResult
from rlsetup.model.versions import parse
from rlsetup.system.language import _


def judge_build(machine: Machine, torch: ProbeResult, card: ProbeResult, error: str) -> Finding | None:
    version, cuda, name = torch.facts["version"], torch.facts.get("cuda"), card.facts.get("name")
    if cuda is None:
        gpus = ", ".join(gpu.name for gpu in machine.gpus)
        summary = _("{version} is a CPU build, and can't use {gpus}").format(version=version, gpus=gpus)
        return failure("torch-cpu-build", "torch", summary) if gpus else None
    tried = replace(machine, gpus=tuple(gpu for gpu in machine.gpus if name and gpu.name in name) or machine.gpus)
    kernels = card.facts.get("arch_list", ())
    if misfit := _old_driver(version, cuda, error, machine) or _no_kernels(version, cuda, kernels, error, tried):
        return misfit
    said = error.strip().rpartition("\n")[2]
    if _shows("cuda-out-of-memory", error):
        summary = _("the GPU has no memory left for even a tiny test")
        fix = _("Close the programs that use the GPU; nvidia-smi lists them.")
        return failure("cuda-out-of-memory", "torch", summary, said, fix=fix)
    if _shows("gpu-not-visible", error):
        return failure("gpu-not-visible", "torch", _("{version} finds no usable GPU").format(version=version), said)
    if _shows("cuda-library-failed", error) or card.facts.get("layer", "Linear") != "Linear":
        summary = _("a CUDA library of {version} fails").format(version=version)
        return failure("cuda-library-failed", "torch", summary, said)
    return None


def _shows(id: str, error: str) -> bool:
    return catalogue.get(id).is_mentioned_in(error)


def _old_driver(version: str, cuda: str, error: str, machine: Machine) -> Finding | None:
    system = fit.driver_system(machine)
    if not (_shows("driver-too-old", error) or (machine.driver and not fit.can_load(system, machine.driver, cuda))):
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
    if not (_shows("no-kernel-image", error) or (kernels and unserved)):
        return None
    gpus = ", ".join(map(str, unserved or machine.gpus)) or "GPU"
    summary = _("{version} has no kernels for {gpus}").format(version=version, gpus=gpus)
    has = _("This build has kernels for {kernels}.").format(kernels=", ".join(kernels)) if kernels else ""
    return failure(
        "no-kernel-image", "torch", summary, has, _("Neither a new driver nor the CUDA Toolkit changes that.")
    )
