"""Find out what this computer has."""

from __future__ import annotations

import os
import platform
import struct
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import replace

from rlsetup import background
from rlsetup.language import _
from rlsetup.machine import adapters, driver, gpu_names, system, visibility
from rlsetup.machine.adapters import Adapter
from rlsetup.machine.model import Gpu, Machine, canonical_arch, canonical_os
from rlsetup.target.interpreter import Target


def detect(target: Target | None) -> Machine:
    """The Python's series and architecture are the target's; without one, those of rlsetup's own Python."""
    toolkit = background.start(system.toolkit_version)
    basis = Machine(target.os, target.arch, target.series, glibc=target.glibc) if target else own_python()
    machine = with_gpus(basis, driver.ask(), adapters.find())
    return replace(machine, avx=system.has_avx(), wsl=system.is_wsl(), toolkit=background.result(toolkit))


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


def own_python() -> Machine:
    built_for = sysconfig.get_platform().rpartition("-")[2]
    arch = "x86" if struct.calcsize("P") == 4 else canonical_arch(built_for) or canonical_arch(platform.machine())
    library, version = platform.libc_ver()
    return Machine(
        os=canonical_os(sys.platform) or sys.platform,
        arch=arch or built_for,
        python="{}.{}".format(*sys.version_info),
        glibc=version if library == "glibc" else None,
    )
