"""Turn a request or a lock into a job. Nothing is downloaded or changed here."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from rlsetup.accelerators import torch_builds
from rlsetup.accelerators.cuda import fit
from rlsetup.environment import needs, packages
from rlsetup.environment.interpreter import Target
from rlsetup.indexes import download, resolver, web
from rlsetup.indexes.catalogue import TORCH_FAMILY
from rlsetup.indexes.model import Wheel
from rlsetup.indexes.settings import Sources
from rlsetup.installer.available import IndexedVersions
from rlsetup.installer.installed import InstalledPackages, Limit
from rlsetup.installer.lock import Lock
from rlsetup.installer.transaction import Transaction
from rlsetup.model.machine import Machine
from rlsetup.model.plan import InstalledVersions, InstallOptions, Plan
from rlsetup.model.versions import parse
from rlsetup.planning import pairs, planner, ranking, refusals, simulator
from rlsetup.system import background
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

_MOST_PLANS = 8
_NOTHING_FITS = ("no-matching-distribution", "no-kernel-image", "driver-too-old", "mujoco-model-path")
_STACK = (*TORCH_FAMILY, *pairs.NIGHTLY, *pairs.NIGHTLY.values(), *simulator.NAMES)


@dataclass(frozen=True)
class ChangeRequest:
    options: InstallOptions | None = field(default_factory=InstallOptions)
    """None leaves torch and its partners unplanned, so that only the fields below count."""
    replace: tuple[str, ...] = ()
    """Packages whose installed version the planner must not keep."""
    reinstall: tuple[str, ...] = ()
    revert: tuple[Path, ...] = ()
    """The edited files that a reinstall doesn't carry over."""
    requirements: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()


def prepare(target: Target, machine: Machine, sources: Sources, request: ChangeRequest) -> Transaction:
    """The job that keeps the limits of the other installed packages: all if it can, else those that are met now."""
    chooser = _Chooser(InstalledPackages.read(target, machine), sources, request)
    transaction = chooser.best(())
    try:
        transaction = chooser.within_limits(transaction, lambda limit: True)
    except _Overruled:
        transaction = chooser.within_limits(transaction, lambda limit: limit.is_met)
    chooser.check_replaceable(transaction)
    return transaction.with_edits(
        lambda package, path: package.name in request.reinstall and _is_harmless(path, request)
    )


def from_lock(target: Target, machine: Machine, sources: Sources, lock: Lock) -> Transaction:
    present, plan = InstalledPackages.read(target, machine), _fitted(lock.plan(machine), machine)
    outdated = present.of_another_variant(plan)
    there = {(name, package.version) for name, package in present.installed.items() if name not in outdated}
    locked = lock.wheels(machine, sources)
    wheels = [wheel for wheel in locked if (wheel.name, wheel.version) not in there]
    if not (present.installed or lock.is_bundle or any(wheel.name == "pip" for wheel in locked)):
        wheels += _pip_if_offered(machine, sources)
    unwanted = {*outdated, *planner.conflicts(plan.packages, present.installed)}
    return Transaction.of(present, sources, plan, wheels, unwanted).with_edits()


class _Overruled(Problem):
    def __init__(self, limits: Collection[Limit], obstacle: Problem) -> None:
        asks = _("{package} needs {requirement}")
        super().__init__(
            _("Nothing that fits keeps the limits of your other packages: {limits}.").format(
                limits="; ".join(asks.format(package=limit.owner, requirement=limit) for limit in limits)
            ),
            "\n".join([obstacle.message, _("Upgrade or uninstall those first, or use a new environment.")]),
            id="no-matching-distribution",
        )


@dataclass(frozen=True)
class _Chooser:
    present: InstalledPackages
    sources: Sources
    request: ChangeRequest

    def within_limits(self, transaction: Transaction, counts: Callable[[Limit], bool]) -> Transaction:
        """Plan again for as long as a package objects. Taking in all limits at once would resolve all packages."""
        options, limits = self.request.options, list[Limit]()
        overridden = {"torch"} if options and options.torch else set()
        while new := [
            one for one in transaction.objections if counts(one) and one not in limits and one.name not in overridden
        ]:
            limits += new
            try:
                transaction = self.best(limits)
            except Problem as obstacle:
                if obstacle.id not in _NOTHING_FITS:
                    raise
                raise _Overruled(limits, obstacle) from None
        return transaction

    def best(self, limits: Collection[Limit]) -> Transaction:
        """A release that is listed may still not be installable. Then it is set aside, and the next best is planned."""
        offers = IndexedVersions(self.sources, self.present.machine)
        situation = replace(
            self.present.situation(offers),
            unfit=self.request.replace,
            limits=tuple((limit.name, limit.specifier) for limit in limits),
        )
        obstacles: list[Problem] = []
        for _attempt in range(_MOST_PLANS):
            pins: Mapping[str, str] = {}
            try:
                plan, pins = self._plan(situation)
                plan = plan and replace(plan, warnings=(*plan.warnings, *offers.warnings()))
                return self._transaction_for(plan, pins, limits)
            except Problem as obstacle:
                obstacles.append(obstacle)
                culprit = _blamed(obstacle, pins)
                if not (culprit and offers.withdraw(*culprit)):
                    break
        raise obstacles[0]

    def check_replaceable(self, transaction: Transaction) -> None:
        """Whichever rule or requirement calls for it, what can't be had again goes only at the user's word."""
        options = self.request.options or InstallOptions()
        asked_for = {*(TORCH_FAMILY if options.names_a_variant else ()), *(pairs.NIGHTLY if options.nightly else ())}
        going = {package.name for package in transaction.leaving} | {wheel.name for wheel in transaction.wheels}
        for name in sorted(going & self.present.irreplaceable - asked_for):
            package = self.present.installed[name]
            if package.is_from_source() or name not in self.request.reinstall:
                raise refusals.irreplaceable(name, package.version)

    def _plan(self, situation: InstalledVersions) -> tuple[Plan | None, Mapping[str, str]]:
        """The plan, if torch has a part in the request, and the versions that were chosen."""
        machine, request = self.present.machine, self.request
        if request.options is None:
            return None, planner.simulator_for(machine, situation) if request.replace else {}
        plan = planner.plan(machine, request.options, situation)
        pins = self.present.pins(plan)
        own = {name: version for name, version in pins.items() if name in situation.held and "+" in version}
        return replace(plan, packages={**plan.packages, **own}), pins

    def _transaction_for(self, plan: Plan | None, pins: Mapping[str, str], limits: Collection[Limit]) -> Transaction:
        present, request = self.present, self.request
        unwanted = {*request.remove, *planner.conflicts(pins, present.installed), *present.of_another_variant(plan)}
        unusable = {*unwanted, *request.reinstall, *(set(request.replace) - present.irreplaceable)}
        usable = {name: package for name, package in present.installed.items() if name not in unusable}
        requirements = self._requirements(plan, pins)
        wheels: tuple[Wheel, ...] = ()
        if not needs.all_met(requirements, usable, present.machine):
            wheels = resolver.resolve(
                [*requirements, *self._keeping(limits, pins)],
                present.machine,
                self.sources,
                variant=plan.variant if plan else present.variant,
                prefer={name: package.version for name, package in usable.items()},
                provided=list(usable.values()),
            )
            planned = [wheel for wheel in wheels if wheel.name in pins]
            background.each(lambda wheel: download.check_exists(wheel, self.sources), planned, web.CONNECTIONS)
        return Transaction.of(present, self.sources, plan, wheels, unwanted)

    def _requirements(self, plan: Plan | None, chosen: Mapping[str, str]) -> list[str]:
        installed = self.present.installed
        pins = {name: installed[name].version for name in self.request.reinstall if name in installed} | dict(chosen)
        wanted = [*self.request.requirements, *(plan.requirements if plan else ()), *([] if installed else ["pip"])]
        return [*(f"{name}=={version}" for name, version in pins.items()), *wanted]

    def _keeping(self, limits: Collection[Limit], pins: Mapping[str, str]) -> list[str]:
        """The limits as requirements. A mere dependency of the stack, such as contourpy, may move to suit instead."""
        movable = self.present.brought_in_by(simulator.EXTRAS + _STACK) - {*_STACK, *self.present.irreplaceable}
        return [
            limit.package.name if limit.package.name in movable else str(limit)
            for limit in limits
            if limit.name not in pins
        ]


def _is_harmless(edit: Path, request: ChangeRequest) -> bool:
    return edit not in request.revert and packages.may_be_edited(edit)


def _blamed(obstacle: Problem, pins: Mapping[str, str]) -> tuple[str, str] | None:
    """The planned release that uv's complaint starts from. A network that fails is no release's fault."""
    said = " ".join(f"{obstacle.message} {obstacle.hint}".split())
    if obstacle.id != "no-matching-distribution" and not re.search(r"\b(404|410)\b", said):
        return None
    mentions = {
        found.start(): (name, version)
        for name, version in pins.items()
        if (found := re.search(rf"(?<![\w-]){re.escape(name)}(===?|-| ){re.escape(version.partition('+')[0])}\b", said))
    }
    return mentions[min(mentions)] if mentions else None


def _fitted(plan: Plan, machine: Machine) -> Plan:
    """A lock may come from a computer with another GPU."""
    if not machine.gpus or "torch" not in plan.packages:
        return plan
    gpu = machine.gpus[0].name
    if plan.variant == "cpu":
        warning = _("This lock holds the CPU build, so the {gpu} won't be used.").format(gpu=gpu)
        return replace(plan, cpu_beside_gpu=True, warnings=(*plan.warnings, warning))
    build = torch_builds.find(machine.os, parse(plan.packages["torch"]), plan.variant)
    if build and build.cuda and machine.driver:
        loads = fit.can_load(fit.driver_system(machine), machine.driver, build.cuda)
        if not (loads and any(ranking.has_kernels(build, card) for card in machine.gpus)):
            message = _("This lock holds torch {build}, which can't run on {gpu} with driver {driver}.")
            raise Problem(
                message.format(build=build, gpu=gpu, driver=machine.driver),
                _("Leave out --from to get the build that fits, or make a bundle for this computer."),
                id="no-kernel-image" if loads else "driver-too-old",
            )
    return plan


def _pip_if_offered(machine: Machine, sources: Sources) -> tuple[Wheel, ...]:
    """A new environment should have pip, but a lock that can be installed without it must not fail for it."""
    try:
        return resolver.resolve(["pip"], machine, sources, variant=None)
    except Problem:
        return ()
