"""The accelerators that rlsetup knows, and which of them this computer has."""

from __future__ import annotations

from dataclasses import replace

from rlsetup.accelerators import adapters
from rlsetup.accelerators.base import Accelerator
from rlsetup.accelerators.cuda import driver, status
from rlsetup.accelerators.cuda.accelerator import Cuda
from rlsetup.accelerators.vendors import cards, diagnosis
from rlsetup.accelerators.vendors.accelerator import VENDORS
from rlsetup.environment import host
from rlsetup.environment.facts import StaticFacts
from rlsetup.environment.interpreter import Target
from rlsetup.model.findings import Finding
from rlsetup.model.machine import Machine
from rlsetup.system import background

ACCELERATORS: dict[str, Accelerator] = {"cuda": Cuda(), **VENDORS}


def detect(target: Target | None) -> Machine:
    """The Python's series and architecture are the target's; without one, those of rlsetup's own Python."""
    machine = Machine(target.os, target.arch, target.series, glibc=target.glibc) if target else host.own_python()
    toolkit, found = background.start(driver.toolkit_version), adapters.find()
    ids = tuple((one.name, one.device_id) for one in found if one.maker != "NVIDIA" and one.present and one.device_id)
    machine = driver.with_gpus(replace(machine, avx=host.has_avx(), wsl=host.is_wsl()), driver.ask(), found)
    return replace(machine, device_ids=ids, toolkit=background.result(toolkit))


def judge(static: StaticFacts, machine: Machine) -> Finding:
    """The doctor's line on the GPU: the one that torch is built for, else NVIDIA's, else any."""
    of_nvidia = status.judge(static, machine)
    has_only_others = cards.of(machine) and machine.driver_state == "no-gpu" and not of_nvidia.is_problem
    return diagnosis.status(static, machine) if has_only_others or diagnosis.card_in_use(static, machine) else of_nvidia


def accelerator_of(machine: Machine) -> Accelerator:
    """That of its best GPU. Without a GPU it is the first, which then serves nothing."""
    return ACCELERATORS[machine.gpus_to_serve[0].accelerator if machine.gpus else next(iter(ACCELERATORS))]
