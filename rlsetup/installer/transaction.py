"""Exactly which wheels come and which packages go."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.requirements import Requirement

from rlsetup.environment import needs, packages
from rlsetup.environment.interpreter import Target
from rlsetup.environment.packages import Distribution
from rlsetup.indexes.model import Wheel
from rlsetup.indexes.settings import Sources
from rlsetup.installer import generated
from rlsetup.installer.installed import InstalledPackages
from rlsetup.model.machine import Machine
from rlsetup.model.plan import Limit, Plan
from rlsetup.model.spec import EnvironmentSpec
from rlsetup.system.errors import Problem
from rlsetup.system.language import _


@dataclass(frozen=True)
class Solution:
    """The wheels that meet a request, and the packages that must go although nothing replaces them."""

    plan: Plan | None = None
    wheels: tuple[Wheel, ...] = ()
    unwanted: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Objection:
    """A limit of a package that stays, which a transaction would pass."""

    package: Distribution
    limit: Limit
    is_met: bool
    """It holds now, so passing it would break something that works."""


@dataclass(frozen=True)
class Transaction:
    target: Target
    machine: Machine
    sources: Sources
    plan: Plan | None = None
    wheels: tuple[Wheel, ...] = ()
    leaving: tuple[Distribution, ...] = ()
    """Every copy in the environment of what is replaced or removed."""
    kept: tuple[Distribution, ...] = ()
    objections: tuple[Objection, ...] = ()
    edits: tuple[Path, ...] = ()
    """The files of leaving packages that the user has changed."""
    kept_edits: tuple[Path, ...] = ()
    """Those that a reinstall of the same version carries over."""
    found: frozenset[Path] = frozenset()
    """The metadata folders that it was planned for."""

    @classmethod
    def of(cls, target: Target, present: InstalledPackages, sources: Sources, solution: Solution) -> Transaction:
        coming = {wheel.name: wheel.version for wheel in solution.wheels}
        versions: dict[str, str | None] = dict.fromkeys(solution.unwanted) | coming
        leaving = tuple(package for package in present.copies if package.name in versions)
        kept = tuple(package for name, package in present.installed.items() if name not in versions)
        objections = tuple(
            _objection(package, need, present)
            for package, need in needs.unsatisfied(kept, versions, present.machine)
            if needs.project(need) in coming
            or not coming.keys() & {f"{need.name}-nightly", *needs.rivals(needs.project(need))}
        )
        found = frozenset(package.folder for package in present.copies)
        return cls(
            target, present.machine, sources, solution.plan, solution.wheels, leaving, kept, objections, found=found
        )

    def in_new(self, target: Target) -> Transaction:
        """The same for the environment that has just been made for it. conda puts pip and a few others there."""
        present = InstalledPackages.read(target, self.machine)
        there = {(package.name, package.version) for package in present.copies}
        wheels = [wheel for wheel in self.wheels if (wheel.name, wheel.version) not in there]
        return Transaction.of(target, present, self.sources, Solution(self.plan, tuple(wheels)))

    def with_generated(
        self, present: InstalledPackages, former: EnvironmentSpec | None, again: Collection[str] = ()
    ) -> Transaction:
        """With the packages that rlsetup writes for a project, and without those of the `former` spec."""
        spec = self.plan.wanted if self.plan else former
        wheels = list(generated.wheels(spec.project, self.sources)) if spec and spec.project else []
        there = {(name, package.version) for name, package in present.installed.items() if name not in again}
        own = [wheel.name for wheel in wheels if wheel.name in present.irreplaceable]
        coming = [wheel for wheel in wheels if (wheel.name, wheel.version) not in there and wheel.name not in own]
        stale = (former.project.generated if former and former.project else set()) - {wheel.name for wheel in wheels}
        going = {*stale, *(wheel.name for wheel in coming), *(package.name for package in self.leaving)}
        leaving = tuple(package for package in present.copies if package.name in going)
        kept = tuple(package for package in self.kept if package.name not in going)
        return replace(self, wheels=(*self.wheels, *coming), leaving=leaving, kept=kept)

    def with_edits(
        self, carried_over: Callable[[Distribution, Path], bool] = lambda package, path: False
    ) -> Transaction:
        """This reads every file that is leaving, so it is done for the final transaction only."""
        edits = [(package, path) for package in self.leaving for path in package.edits()]
        kept = tuple(path for package, path in edits if carried_over(package, path))
        return replace(self, edits=tuple(path for _package, path in edits if path not in kept), kept_edits=kept)

    def check_current(self) -> None:
        """A plan may wait at its prompt, or for its downloads, while pip works in another window."""
        now = {package.folder for package in packages.distributions([self.target.site_packages])}
        if changed := sorted(folder.stem for folder in now ^ self.found):
            raise Problem(
                _("The environment has changed since this plan was made: {packages}").format(
                    packages=", ".join(changed)
                ),
                _("Nothing was changed. Run the command again for a new plan."),
                id="plan-outdated",
            )

    @property
    def warnings(self) -> list[str]:
        warning = _("{package} is left as it is, but asks for {requirement}, which this change doesn't give it.")
        limits = (objection.limit for objection in self.objections)
        return [warning.format(package=one.owner, requirement=f"{one.name}{one.specifier}") for one in limits]

    @property
    def changes_nothing(self) -> bool:
        return not (self.wheels or self.leaving)

    def to_json(self) -> dict[str, object]:
        return {
            "added": {wheel.name: wheel.version for wheel in self.wheels},
            "removed": {package.name: package.version for package in self.leaving},
            "warnings": self.warnings,
            "edited": list(self.edits),
        }


def _objection(package: Distribution, need: Requirement, present: InstalledPackages) -> Objection:
    name = needs.project(need)
    is_met = name in present.installed and needs.allows(need, present.installed[name].version)
    return Objection(package, Limit(name, need.specifier, f"{package.name} {package.version}"), is_met)
