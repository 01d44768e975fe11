"""From what was asked on the command line to a destination and a job."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from rlsetup.accelerators import detection
from rlsetup.indexes import settings
from rlsetup.indexes.settings import Sources
from rlsetup.installer import destination, solver
from rlsetup.installer.available import IndexedVersions
from rlsetup.installer.destination import Destination, EnvLocation
from rlsetup.installer.installed import InstalledPackages
from rlsetup.installer.lock import Lock
from rlsetup.installer.transaction import Transaction
from rlsetup.model.machine import Machine
from rlsetup.model.plan import InstalledVersions, InstallOptions, Plan
from rlsetup.planning import planner
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _


@dataclass(frozen=True)
class InstallRequest:
    options: InstallOptions
    machine: Machine | None = None
    """From a machine file, in the place of detection."""
    lock: Lock | None = None
    mirror: str | None = None
    torch_index: str | None = None
    offline: bool = False

    def __post_init__(self) -> None:
        if self.lock and self.options != InstallOptions():
            raise BadInput(_("--from fixes every version, so it can't be used with options that choose a build."))

    def sources(self, prefix: Path | None) -> Sources:
        offline = self.offline or bool(self.lock and self.lock.is_bundle)
        return settings.load(mirror=self.mirror, torch_index=self.torch_index, offline=offline, prefix=prefix)

    def plan_elsewhere(self, machine: Machine) -> Plan:
        """For an empty environment on another computer. Offline, the tables alone decide."""
        if self.lock:
            return self.lock.plan(machine)
        offers = None if self.offline else IndexedVersions(self.sources(None), machine)
        return planner.plan(machine, self.options, InstalledVersions(offers=offers))

    def select_python(self, place: EnvLocation) -> tuple[Destination, Machine]:
        """Choose the environment's Python, and describe the machine as that Python meets it."""
        machine = self.machine or detection.detect(None)

        def suitable_series() -> tuple[str, ...]:
            if self.lock:
                return self.lock.pythons(machine)
            return planner.pythons_for(machine, self.options, non_ascii_path=not str(place.root).isascii())

        chosen = destination.select_python(place, machine, suitable_series)
        target = chosen.target
        if target.os != machine.os:
            message = _("The machine file describes a {theirs} computer, and this is {ours}.")
            raise BadInput(
                message.format(theirs=machine.os, ours=target.os),
                _("Add --dry-run to see its plan, or gather its wheels with rlsetup bundle."),
            )
        return chosen, replace(machine, python=target.series, arch=target.arch, glibc=target.glibc)

    def plan_from_tables(self, chosen: Destination, machine: Machine) -> Plan:
        if self.lock:
            return self.lock.plan(machine)
        return planner.plan(machine, self.options, InstalledPackages.read(chosen.target, machine).situation())

    def transaction_for(self, chosen: Destination, machine: Machine) -> Transaction:
        sources = self.sources(chosen.target.prefix)
        if self.lock:
            return solver.from_lock(chosen.target, machine, sources, self.lock)
        return solver.prepare(chosen.target, machine, sources, solver.ChangeRequest(self.options))
