"""Ask the planner which build would work on the machine that a log describes."""

from __future__ import annotations

from dataclasses import replace

from rlsetup.accelerators import torch_builds
from rlsetup.accelerators.cuda import fit, gpus
from rlsetup.explain.clues import Clues
from rlsetup.explain.model import adding
from rlsetup.model.findings import Finding
from rlsetup.model.machine import Gpu, Machine
from rlsetup.planning import planner
from rlsetup.system.errors import Problem
from rlsetup.system.language import _


def for_the_gpu(match: Finding, clues: Clues) -> Finding:
    gpu = _gpu(clues)
    if gpu is None or gpu.capability is None:
        return match
    generation = fit.generation(gpu.capability)
    details = [
        _("Your {gpu} has compute capability {capability} ({generation}).").format(
            gpu=gpu.name, capability="{}.{}".format(*gpu.capability), generation=generation.name
        )
    ]
    if clues.torch:
        details.append(_("The installed torch is {version}.").format(version=clues.torch))
    builds = sorted(
        torch_builds.builds(clues.os), key=lambda build: (build.torch, torch_builds.cuda_number(build.variant))
    )
    newest = next((build for build in reversed(builds) if fit.has_kernels(build, gpu)), None)
    if newest is None:
        step = _("No build of PyTorch can use this GPU, so train on the CPU.")
        return adding(match, *details, fix=step)
    details.append(_("The newest build with kernels for it is torch {build}.").format(build=newest))
    return _with_plan(adding(match, *details), clues)


def for_the_driver(match: Finding, clues: Clues) -> Finding:
    cuda = clues.driver_cuda
    if cuda is None:
        return match
    detail = _("Your driver supports CUDA up to {cuda}.").format(cuda=cuda)
    return _with_plan(adding(match, detail), clues)


def for_the_python(match: Finding, clues: Clues) -> Finding:
    if clues.is_32_bit:
        detail = _("This Python is 32-bit, and torch and mujoco exist only for 64-bit.")
        return adding(match, detail)
    if clues.python is None:
        return match
    machine = Machine(clues.os, "arm64" if clues.os == "macos" else "x86_64", clues.python)
    try:
        step = _("For Python {python}, torch {version} exists.").format(
            python=clues.python, version=planner.plan(machine).packages["torch"].partition("+")[0]
        )
    except Problem as problem:
        step = f"{problem.message} {problem.hint}".strip()
    return adding(match, fix=step)


def _gpu(clues: Clues) -> Gpu | None:
    name = clues.gpu_name
    capability = clues.capability or (gpus.capability_of(name) if name else None)
    return Gpu(name or "GPU", capability) if capability else None


def _with_plan(match: Finding, clues: Clues) -> Finding:
    """A build is named only if the log tells all that decides it."""
    gpu, python = _gpu(clues), clues.python
    driver = clues.driver or (clues.driver_cuda and fit.driver_needed(clues.os, clues.driver_cuda))
    if not (gpu and driver and python):
        known = {_("the GPU"): gpu, _("the driver"): driver, _("the Python version"): python}
        step = _("Which build fits depends on {unknown}, which the log doesn't show. `rlsetup install` finds out.")
        step = step.format(unknown=", ".join(name for name, value in known.items() if not value))
        return replace(adding(match, fix=step), commands=(("rlsetup", "install"),))
    machine = Machine("windows" if clues.os == "windows" else "linux", "x86_64", python, "ok", driver, (gpu,))
    try:
        plan = planner.plan(machine)
    except Problem:
        return match
    cuda = torch_builds.cuda_of(plan.variant)
    if cuda is None:
        step = _("No build of torch for Python {python} can use this GPU with its driver.").format(
            python=machine.python
        )
        return adding(match, fix=step)
    step = _("The build that fits is torch {version} from {variant}, on Python {python} and driver {driver}+.").format(
        version=plan.packages["torch"].partition("+")[0],
        variant=plan.variant,
        python=machine.python,
        driver=fit.driver_needed(machine.os, cuda),
    )
    return replace(adding(match, fix=step), commands=(("rlsetup", "install"),))
