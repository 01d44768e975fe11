"""The GPU and its driver, as the system reports them. Whether PyTorch can use them is judged in diagnosis.py."""

from __future__ import annotations

from rlsetup.accelerators import torch_builds
from rlsetup.accelerators.cuda import fit
from rlsetup.environment.facts import StaticFacts
from rlsetup.known_issues.verdicts import as_warning, failure, healthy, warning
from rlsetup.model.findings import Finding
from rlsetup.model.machine import Gpu, Machine
from rlsetup.system.language import _


def judge(static: StaticFacts, machine: Machine) -> Finding:
    # A card that was removed for good is no fault beside a CPU build.
    if machine.absent_gpus and (machine.driver_state == "failed" or torch_builds.cuda_of(static.torch_variant or "")):
        summary, fix = switched_off(machine)
        return warning("gpu-not-visible", "gpu", summary, machine.driver_error, fix=fix)
    if machine.driver_state == "failed":
        summary = _("unknown: the NVIDIA driver didn't answer")
        return warning("gpu-query-failed", "gpu", summary, machine.driver_error, *map(_name, machine.gpus))
    if problem := out_of_reach(static, machine):
        return as_warning(problem) if static.cpu_chosen else problem
    if not machine.gpus:
        return healthy("gpu", _without_nvidia(machine), *switched_off(machine), *cuda_versions(static, machine))
    summary = _("{gpus}, driver {driver}").format(gpus=", ".join(map(_name, machine.gpus)), driver=machine.driver)
    versions = [_("up to CUDA {version}").format(version=cuda) for cuda in filter(None, [_driver_cuda(machine)])]
    if machine.toolkit:
        versions.append(_("CUDA Toolkit {version} isn't used").format(version=machine.toolkit))
    summary += f" ({'; '.join(versions)})" if versions else ""
    summary += ", WSL" if machine.wsl else ""
    if machine.other_gpus:
        summary += _("; also {others}").format(others=", ".join(machine.other_gpus))
    return healthy("gpu", summary, *cuda_versions(static, machine))


def switched_off(machine: Machine) -> tuple[str, ...]:
    """What is the matter and what to do, if Windows remembers a card that isn't there."""
    if not machine.absent_gpus:
        return ()
    return (
        _("{gpu} is switched off, or has been removed.").format(gpu=machine.absent_gpus[-1]),
        _("On a laptop, leave Eco or iGPU-only mode in its maker's app, and run this again."),
    )


def out_of_reach(static: StaticFacts, machine: Machine) -> Finding | None:
    """An NVIDIA GPU that no build of PyTorch could see."""
    names = ", ".join(gpu.name for gpu in machine.gpus) or "NVIDIA GPU"
    if machine.driver_state == "no-driver":
        fix = _("Install the driver from {link} and restart. To do without the GPU:").format(link=fit.DRIVER_DOWNLOADS)
        summary = _("{gpus} has no NVIDIA driver").format(gpus=names)
        without = ("rlsetup", "install", "--cpu", "--python", str(static.target.python))
        return failure("gpu-not-visible", "gpu", summary, machine.driver_error, fix=fix, commands=(without,))
    if machine.gpus and not any(gpu.visible for gpu in machine.gpus):
        value = static.variables.get("CUDA_VISIBLE_DEVICES", "")
        summary = _("CUDA_VISIBLE_DEVICES={value} hides {gpus}").format(value=value, gpus=names)
        removal = (("CUDA_VISIBLE_DEVICES", None),)
        return failure("gpu-not-visible", "gpu", summary, fix=_("Remove the variable:"), variables=removal)
    return None


def cuda_versions(static: StaticFacts, machine: Machine) -> list[str]:
    """The three numbers that are all called "the CUDA version", and what each has to do with PyTorch."""
    lines = []
    if cuda := _driver_cuda(machine):
        lines.append(_("The driver supports up to CUDA {version}; nvidia-smi shows this number.").format(version=cuda))
    if cuda := torch_builds.cuda_of(static.torch_variant or ""):
        line = _("torch brings its own CUDA {version}. This one matters: its major number can't exceed the driver's.")
        lines.append(line.format(version=cuda))
    if machine.toolkit:
        line = _("The CUDA Toolkit {version} (nvcc, CUDA_PATH) plays no part: PyTorch's wheels don't need one.")
        lines.append(line.format(version=machine.toolkit))
    return lines


def _driver_cuda(machine: Machine) -> str | None:
    return machine.driver_cuda or (machine.driver and fit.cuda_supported(fit.driver_system(machine), machine.driver))


def _name(gpu: Gpu) -> str:
    name = gpu.name
    if gpu.capability:
        name = _("{name} (compute capability {major}.{minor})").format(
            name=name, major=gpu.capability[0], minor=gpu.capability[1]
        )
    return name if gpu.visible else _("{gpu}, hidden by CUDA_VISIBLE_DEVICES").format(gpu=name)


def _without_nvidia(machine: Machine) -> str:
    if machine.os not in ("windows", "linux"):
        return _("not checked on this system; training runs on the CPU")
    return _("no NVIDIA GPU; training runs on the CPU")
