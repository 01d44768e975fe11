"""Turn a lock into a transaction, if its build can run here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rlsetup.accelerators import detection, torch_builds
from rlsetup.accelerators.vendors import cards
from rlsetup.components import bridges
from rlsetup.environment.interpreter import Target
from rlsetup.indexes.model import Wheel
from rlsetup.indexes.resolver import Resolver
from rlsetup.indexes.settings import Sources
from rlsetup.installer.installed import InstalledPackages
from rlsetup.installer.lock import Lock
from rlsetup.installer.transaction import Solution, Transaction
from rlsetup.model.machine import Machine
from rlsetup.model.plan import Plan
from rlsetup.model.versions import parse
from rlsetup.planning import planner
from rlsetup.system.errors import Problem
from rlsetup.system.language import _


def prepare(target: Target, machine: Machine, sources: Sources, lock: Lock) -> Transaction:
    present, plan = InstalledPackages.read(target, machine), _fitted(lock.plan(machine), machine)
    outdated = present.of_another_variant(plan)
    locked = lock.wheels(machine, sources)
    _check_card(plan, [wheel.name for wheel in locked], machine)
    plan = _bridged_for(target, plan, {wheel.name: wheel.version for wheel in locked}, machine)
    there = {(name, package.version) for name, package in present.installed.items() if name not in outdated}
    wheels = [wheel for wheel in locked if (wheel.name, wheel.version) not in there]
    if not (present.installed or lock.is_bundle or any(wheel.name == "pip" for wheel in locked)):
        wheels += _pip_if_offered(machine, sources)
    unwanted = {*outdated, *planner.conflicts({wheel.name: wheel.version for wheel in locked}, present.installed)}
    transaction = Transaction.of(target, present, sources, Solution(plan, tuple(wheels), frozenset(unwanted)))
    return transaction.with_generated(present, present.spec).with_edits()


def _bridged_for(target: Target, plan: Plan, versions: Mapping[str, str], machine: Machine) -> Plan:
    """A lock may come from a folder with a plainer name."""
    project = plan.wanted.project
    if not project:
        return plan
    names = tuple(dict.fromkeys([*project.bridges, *bridges.for_paths([target.prefix], versions, machine)]))
    listed = _("Bridges: {names}").format(names=", ".join(names)) if names else ""
    wanted = replace(plan.wanted, project=replace(project, bridges=names))
    return replace(plan, wanted=wanted, reasons=tuple(filter(None, (*plan.reasons, listed))))


def _check_card(plan: Plan, names: Sequence[str], machine: Machine) -> None:
    """A ROCm build has kernels for one chip."""
    if not (accelerator := plan.wanted.accelerator):
        return
    chips = {name.rpartition("-")[2] for name in names if "-device-gfx" in name}
    if not any(card.target in chips or not (chips and card.target) for card in cards.of(machine, accelerator)):
        message = _("This lock holds the {variant} build, for a GPU that this computer doesn't have.")
        hint = _("Leave out --from to get the build that fits, or make a bundle for this computer.")
        raise Problem(message.format(variant=" ".join([plan.variant, *sorted(chips)])), hint, id="no-kernel-image")


def _fitted(plan: Plan, machine: Machine) -> Plan:
    """A lock may come from a computer with another GPU."""
    if not machine.gpus or "torch" not in plan.packages:
        return plan
    gpu = machine.gpus[0].name
    if plan.variant == "cpu":
        warning = _("This lock holds the CPU build, so the {gpu} won't be used.").format(gpu=gpu)
        return replace(plan, cpu_beside_gpu=True, warnings=(*plan.warnings, warning))
    build = torch_builds.find(machine.os, parse(plan.packages["torch"]), plan.variant)
    accelerator = detection.accelerator_of(machine)
    if build and accelerator.owns(build.variant) and machine.driver and not accelerator.served(machine, build):
        message = _("This lock holds torch {build}, which can't run on {gpu} with driver {driver}.")
        raise Problem(
            message.format(build=build, gpu=gpu, driver=machine.driver),
            _("Leave out --from to get the build that fits, or make a bundle for this computer."),
            id=next(hurdle.id for hurdle in accelerator.hurdles(machine, "torch") if not hurdle.passes(build)),
        )
    return plan


def _pip_if_offered(machine: Machine, sources: Sources) -> tuple[Wheel, ...]:
    """A new environment should have pip, but a lock that can be installed without it must not fail for it."""
    try:
        return Resolver(machine, sources).wheels(["pip"])
    except Problem:
        return ()
