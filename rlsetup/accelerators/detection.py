"""The accelerators that rlsetup knows, and which of them this computer has."""

from __future__ import annotations

from dataclasses import replace

from rlsetup.accelerators import adapters
from rlsetup.accelerators.base import Accelerator
from rlsetup.accelerators.cuda.accelerator import Cuda
from rlsetup.environment import host
from rlsetup.environment.interpreter import Target
from rlsetup.model.machine import Machine

ACCELERATORS: dict[str, Accelerator] = {accelerator.name: accelerator for accelerator in (Cuda(),)}


def detect(target: Target | None) -> Machine:
    """The Python's series and architecture are the target's; without one, those of rlsetup's own Python."""
    machine = Machine(target.os, target.arch, target.series, glibc=target.glibc) if target else host.own_python()
    machine, found = replace(machine, avx=host.has_avx(), wsl=host.is_wsl()), adapters.find()
    for accelerator in ACCELERATORS.values():
        machine = accelerator.detect(machine, found)
    return machine


def accelerator_of(machine: Machine) -> Accelerator:
    """That of its best GPU. Without a GPU it is the first, which then serves nothing."""
    return ACCELERATORS[machine.gpus_to_serve[0].accelerator if machine.gpus else next(iter(ACCELERATORS))]
