"""Find out what this computer has."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

from rlsetup.accelerators import adapters
from rlsetup.accelerators.adapters import Adapter
from rlsetup.accelerators.cuda import driver
from rlsetup.accelerators.cuda import gpus as gpu_names
from rlsetup.accelerators.cuda import gpus as visibility
from rlsetup.environment import host
from rlsetup.environment.host import own_python
from rlsetup.environment.interpreter import Target
from rlsetup.model.machine import Gpu, Machine
from rlsetup.system import background
from rlsetup.system.language import _


def detect(target: Target | None) -> Machine:
    """The Python's series and architecture are the target's; without one, those of rlsetup's own Python."""
    toolkit = background.start(driver.toolkit_version)
    basis = Machine(target.os, target.arch, target.series, glibc=target.glibc) if target else own_python()
    machine = with_gpus(basis, driver.ask(), adapters.find())
    return replace(machine, avx=host.has_avx(), wsl=host.is_wsl(), toolkit=background.result(toolkit))


def with_gpus(machine: Machine, answer: driver.Answer | driver.Failure | None, found: Sequence[Adapter]) -> Machine:
    """Weigh what the driver said against the adapters that the system lists."""
    machine = replace(machine, other_gpus=tuple(adapter.name for adapter in found if adapter.maker != "NVIDIA"))
    if isinstance(answer, driver.Answer) and answer.gpus:
        gpus = visibility.marked(answer.gpus, answer.uuids, os.environ)
        return replace(machine, driver_state="ok", driver=answer.version, driver_cuda=answer.cuda, gpus=gpus)
    cards = [adapter for adapter in found if adapter.maker == "NVIDIA"]
    version = next((card.driver for card in cards if card.driver), None)
    gpus = visibility.marked([Gpu(card.name, gpu_names.capability_of(card.name)) for card in cards], (), os.environ)
    machine = replace(machine, driver=version, gpus=gpus)
    if isinstance(answer, driver.Failure):
        return _failed(machine, answer.message)
    if not cards:
        return machine
    if answer:
        return _failed(replace(machine, driver=answer.version), _("the driver answers, but lists no GPU"))
    if version and machine.os == "linux":
        return _failed(machine, _("the kernel module is loaded, but its libraries are missing, as in a container"))
    return replace(machine, driver_state="ok" if version else "no-driver")


def _failed(machine: Machine, error: str) -> Machine:
    return replace(machine, driver_state="failed", driver_error=error)
