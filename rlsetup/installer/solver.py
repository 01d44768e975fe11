"""Turn a request into a transaction. The planner chooses torch, and uv solves the rest."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from rlsetup.accelerators.vendors.accelerator import of_variant
from rlsetup.components import registry
from rlsetup.components.torchrl import compatibility
from rlsetup.environment import needs, packages
from rlsetup.environment.interpreter import Target
from rlsetup.environment.packages import Distribution
from rlsetup.indexes import download, web
from rlsetup.indexes.model import Wheel
from rlsetup.indexes.resolver import Resolver
from rlsetup.indexes.settings import Sources
from rlsetup.installer import source_releases
from rlsetup.installer.available import IndexedVersions
from rlsetup.installer.installed import InstalledPackages
from rlsetup.installer.transaction import Objection, Solution, Transaction
from rlsetup.model.machine import Machine
from rlsetup.model.plan import TORCH_FAMILY, InstalledVersions, InstallOptions, Limit, Plan
from rlsetup.model.project import ProjectSpec
from rlsetup.model.spec import DEFAULT_COMPONENTS
from rlsetup.model.versions import parse
from rlsetup.planning import planner, refusals
from rlsetup.planning.wanted import asked_for
from rlsetup.system import background
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

_MOST_PLANS = 8
_NOTHING_FITS = ("no-matching-distribution", "no-kernel-image", "driver-too-old", "mujoco-model-path")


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
    prefer: Mapping[str, str] = field(default_factory=dict)
    """Versions to take where they fit."""
    from_source: bool = False
    """A release with no wheel will do if it needs no compiler, as it always does for a project."""


def prepare(
    target: Target, machine: Machine, sources: Sources, request: ChangeRequest, first: Solution | None = None
) -> Transaction:
    """It keeps the limits of the other installed packages: all if it can, else those that are met now.

    `first` is the solution without those limits, if that is known already.
    """
    present = InstalledPackages.read(target, machine)
    solver = _Solver(replace(present, spec=first.plan.wanted) if first and first.plan else present, sources, request)
    transaction = Transaction.of(target, solver.present, sources, first or solver.best(()))
    try:
        transaction = solver.within_limits(transaction, lambda objection: True)
    except _Overruled:
        transaction = solver.within_limits(transaction, lambda objection: objection.is_met)
    solver.check_replaceable(transaction)
    if first and first.plan and transaction.plan and transaction.plan is not first.plan:
        transaction = replace(transaction, plan=replace(transaction.plan, account=first.plan.account))
    return transaction.with_generated(solver.present, present.spec, request.reinstall).with_edits(
        lambda package, path: package.name in request.reinstall and _is_harmless(path, request)
    )


def solve(present: InstalledPackages, sources: Sources, request: ChangeRequest) -> Solution:
    return _Solver(present, sources, request).best(())


class _Overruled(Problem):
    def __init__(self, objections: Collection[Objection], obstacle: Problem) -> None:
        limits = "; ".join(str(objection.limit) for objection in objections)
        super().__init__(
            _("Nothing that fits keeps the limits of your other packages: {limits}.").format(limits=limits),
            "\n".join([obstacle.message, _("Upgrade or uninstall those first, or use a new environment.")]),
            id="no-matching-distribution",
        )


@dataclass(frozen=True)
class _Solver:
    present: InstalledPackages
    sources: Sources
    request: ChangeRequest

    def within_limits(self, transaction: Transaction, counts: Callable[[Objection], bool]) -> Transaction:
        """Solve again for as long as a package objects. Taking in all limits at once would resolve all packages."""
        options, heard = self.request.options, list[Objection]()
        overridden = {"torch"} if options and options.torch else set()
        while new := [
            one
            for one in transaction.objections
            if counts(one) and one not in heard and one.limit.name not in overridden
        ]:
            heard += new
            try:
                transaction = Transaction.of(transaction.target, self.present, self.sources, self.best(heard))
            except Problem as obstacle:
                if obstacle.id not in _NOTHING_FITS:
                    raise
                raise _Overruled(heard, obstacle) from None
        return transaction

    def best(self, objections: Collection[Objection]) -> Solution:
        """A release that is listed may still not be installable. Then it is set aside, and the next best is planned."""
        available = IndexedVersions(self.sources, self.present.machine)
        limits = [objection.limit for objection in objections]
        situation = replace(self.present.situation(available), unfit=self.request.replace, limits=limits)
        obstacles: list[Problem] = []
        for _attempt in range(_MOST_PLANS):
            pins: Mapping[str, str] = {}
            try:
                plan, pins = self._plan(situation)
                if plan and plan.extras and not (plan.wanted.project or self._is_met(plan, pins)):
                    plan, pins = self._plan(self._suiting_extras(situation, plan, pins, objections))
                plan = plan and replace(plan, warnings=(*plan.warnings, *available.warnings()))
                return self._solve(plan, pins, objections)
            except Problem as obstacle:
                obstacles.append(obstacle)
                # A project's conflicts are settled by what gives way among its wishes.
                culprit = None if self._project and "Because" in obstacle.hint else _blamed(obstacle, pins)
                if not (culprit and available.withdraw(*culprit)):
                    break
        options = self.request.options
        if options and self._is_optional(pins.get("torch", "")):
            instead = replace(options, cpu=True, setback=obstacles[0].message)
            return replace(self, request=replace(self.request, options=instead)).best(objections)
        raise obstacles[0]

    def _is_optional(self, torch: str) -> bool:
        """Whether this is a ROCm or XPU build that nobody has asked for."""
        options, present = self.request.options or InstallOptions(), self.present
        return bool(
            of_variant(torch.partition("+")[2]) and not (options.names_a_variant or of_variant(present.variant))
        )

    def check_replaceable(self, transaction: Transaction) -> None:
        """Whichever rule or requirement calls for it, what can't be had again goes only at the user's word."""
        options = self.request.options or InstallOptions()
        named = {
            *(TORCH_FAMILY if options.names_a_variant else ()),
            *(compatibility.NIGHTLY if options.nightly else ()),
        }
        going = {package.name for package in transaction.leaving} | {wheel.name for wheel in transaction.wheels}
        for name in sorted(going & self.present.irreplaceable - named):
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

    def _suiting_extras(
        self, situation: InstalledVersions, plan: Plan, pins: Mapping[str, str], objections: Collection[Objection]
    ) -> InstalledVersions:
        """Learn from uv which MuJoCo and Gymnasium the extras go with, and whether they need torchvision.

        With those two pinned, uv would sooner go back to an ancient release of an extra, one that declares no limits.
        """
        loose = {needs.project(Requirement(line)) for line in plan.bounds}
        fixed = {name: version for name, version in pins.items() if name not in loose}
        wanted = [*self._requirements(plan, fixed), *plan.bounds, *self._keeping(objections, fixed)]
        free = self._resolver(plan, pins).versions(wanted)
        lower = [
            Limit(name, SpecifierSet(f"<={free[name]}"), "--with")
            for name in loose
            if parse(free[name]) < parse(pins[name])
        ]
        outgrown = [name for name in loose & situation.installed.keys() if free[name] != situation.installed[name]]
        companions = [name for name in TORCH_FAMILY if name in free and name not in pins]
        return replace(situation, limits=[*situation.limits, *lower], unfit=[*situation.unfit, *outgrown, *companions])

    def _solve(self, plan: Plan | None, pins: Mapping[str, str], objections: Collection[Objection]) -> Solution:
        wheels: tuple[Wheel, ...] = ()
        if not self._is_met(plan, pins):
            resolver, wanted = (
                self._resolver(plan, pins),
                [*self._requirements(plan, pins), *self._keeping(objections, pins)],
            )
            may_build = self._project or self.request.from_source
            wheels = source_releases.of(self.sources).wheels(resolver, wanted) if may_build else resolver.wheels(wanted)
            planned = [wheel for wheel in wheels if wheel.name in pins]
            background.each(lambda wheel: download.check_exists(wheel, self.sources), planned, web.CONNECTIONS)
        usable, coming = self._usable(plan, pins), {wheel.name: wheel.version for wheel in wheels}
        displaced = _displaced(coming, [*self._named(plan), *usable])
        unwanted = {*self._unwanted(plan, {**pins, **coming}), *displaced & self.present.installed.keys()}
        versions = {name: package.version for name, package in usable.items()} | coming
        plan = plan and _with_extras(plan, {name: versions[name] for name in versions.keys() - displaced})
        return Solution(plan, tuple(wheel for wheel in wheels if wheel.name not in displaced), frozenset(unwanted))

    def _is_met(self, plan: Plan | None, pins: Mapping[str, str]) -> bool:
        """Then no source is contacted."""
        usable = self._usable(plan, pins)
        if (plan and plan.extras and self._upgrading) or set(self._named(plan)) - usable.keys():
            return False
        limits = [line for line in self._limits if needs.project(Requirement(line)) in usable] if plan else []
        wanted, overrides = [*self._requirements(plan, pins), *limits], registry.overrides_for(self.present.spec)
        return not any(needs.unmet(wanted, usable, self.present.machine, overrides))

    def _resolver(self, plan: Plan | None, pins: Mapping[str, str]) -> Resolver:
        usable = self._usable(plan, pins)
        newest = (
            {needs.project(Requirement(line)) for line in (*plan.extras, *plan.bounds)}
            if plan and self._upgrading
            else ()
        )
        prefer = {name: package.version for name, package in usable.items() if name not in newest}
        variant = plan.variant if plan else self.present.variant
        provided, overrides = list(usable.values()), registry.overrides_for(self.present.spec)
        prefer |= self.request.prefer
        return Resolver(self.present.machine, self.sources, variant, prefer, provided, overrides, self._limits)

    @property
    def _project(self) -> ProjectSpec | None:
        return self.present.spec.project if self.present.spec else None

    @property
    def _limits(self) -> list[str]:
        """A project's, except where the user now names the package."""
        asked = {needs.project(one) for one in asked_for(self.request.options or InstallOptions())}
        return [
            line
            for line in (self._project.constraints if self._project else ())
            if needs.project(Requirement(line)) not in asked
        ]

    @property
    def _upgrading(self) -> bool:
        return bool(self.request.options and self.request.options.upgrade)

    def _named(self, plan: Plan | None) -> list[str]:
        """What the user asks for by name, for which no other package of the same folder will do."""
        return [needs.project(Requirement(line)) for line in (plan.wanted.requirements if plan and plan.extras else ())]

    def _unwanted(self, plan: Plan | None, versions: Mapping[str, str]) -> set[str]:
        present = self.present
        return {
            *self.request.remove,
            *planner.conflicts(versions, present.installed),
            *present.of_another_variant(plan),
        }

    def _usable(self, plan: Plan | None, pins: Mapping[str, str]) -> dict[str, Distribution]:
        present, request = self.present, self.request
        unusable = {*self._unwanted(plan, pins), *request.reinstall, *(set(request.replace) - present.irreplaceable)}
        return {name: package for name, package in present.installed.items() if name not in unusable}

    def _requirements(self, plan: Plan | None, chosen: Mapping[str, str]) -> list[str]:
        installed, generated = self.present.installed, self._project.generated if self._project else set()
        # Without a plan, torch stays as it is: left to uv, a GPU build could give way to the index's CPU one.
        staying = (*self.request.reinstall, *(["torch"] if plan is None and self.request.requirements else []))
        pins = {name: installed[name].version for name in staying if name in installed.keys() - generated} | dict(
            chosen
        )
        wanted = [*self.request.requirements, *((*plan.extras, *plan.requirements) if plan else ())]
        return [
            *(f"{name}=={version}" for name, version in pins.items()),
            *wanted,
            *(["pip"] if plan and not installed else []),
        ]

    def _keeping(self, objections: Collection[Objection], pins: Mapping[str, str]) -> list[str]:
        """The limits as requirements. A mere dependency of the stack, such as contourpy, may move to suit instead."""
        fixed = {*registry.PLANNED, *TORCH_FAMILY, *compatibility.NIGHTLY.values(), *self.present.irreplaceable}
        ours = registry.named(self.present.spec.components if self.present.spec else DEFAULT_COMPONENTS)
        movable = self.present.brought_in_by(name for component in ours for name in component.packages) - fixed
        return [
            one.package.name if one.package.name in movable else f"{one.limit.name}{one.limit.specifier}"
            for one in objections
            if one.limit.name not in pins
        ]


def _displaced(coming: Collection[str], preferred: Sequence[str]) -> set[str]:
    """Of each group of packages that share a folder, all but the one that is to own it."""
    groups = {needs.rivals(name) for name in coming} - {()}
    owners = {
        next(name for name in (*preferred, *(n for n in group if n in coming)) if name in group) for group in groups
    }
    return {name for group in groups for name in group} - owners


def _with_extras(plan: Plan, versions: Mapping[str, str]) -> Plan:
    """The plan, with what uv has chosen for its extras."""
    asked = (needs.project(Requirement(line)) for line in plan.extras)
    names = (name for one in asked for name in needs.rivals(one) or [one] if name in versions)
    return replace(
        plan, packages={**plan.packages, **{name: versions[name] for name in names if name not in plan.packages}}
    )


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
