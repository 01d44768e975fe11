"""Exactly which wheels come and which packages go."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rlsetup.environment import needs, packages
from rlsetup.environment.interpreter import Target
from rlsetup.environment.packages import Distribution
from rlsetup.indexes.model import Wheel
from rlsetup.indexes.settings import Sources
from rlsetup.installer.installed import InstalledPackages, Limit
from rlsetup.model.machine import Machine
from rlsetup.model.plan import Plan
from rlsetup.system.errors import Problem
from rlsetup.system.language import _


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
    objections: tuple[Limit, ...] = ()
    """What the kept packages ask for and wouldn't get."""
    edits: tuple[Path, ...] = ()
    """The files of leaving packages that the user has changed."""
    kept_edits: tuple[Path, ...] = ()
    """Those that a reinstall of the same version carries over."""
    found: frozenset[Path] = frozenset()
    """The metadata folders that the job was planned for."""

    @classmethod
    def of(
        cls,
        present: InstalledPackages,
        sources: Sources,
        plan: Plan | None,
        wheels: Sequence[Wheel],
        unwanted: Collection[str],
    ) -> Transaction:
        versions: dict[str, str | None] = dict.fromkeys(unwanted) | {wheel.name: wheel.version for wheel in wheels}
        leaving = tuple(package for package in present.copies if package.name in versions)
        kept = tuple(package for name, package in present.installed.items() if name not in versions)
        objections = tuple(
            present.limit(package, need)
            for package, need in needs.unsatisfied(kept, versions, present.machine)
            if f"{need.name}-nightly" not in versions
        )
        found = frozenset(package.folder for package in present.copies)
        return cls(
            present.target, present.machine, sources, plan, tuple(wheels), leaving, kept, objections, found=found
        )

    def in_new(self, target: Target) -> Transaction:
        """The job for the environment that has just been made for it. conda puts pip and a few others there."""
        present = InstalledPackages.read(target, self.machine)
        there = {(package.name, package.version) for package in present.copies}
        wheels = [wheel for wheel in self.wheels if (wheel.name, wheel.version) not in there]
        return Transaction.of(present, self.sources, self.plan, wheels, ())

    def with_edits(
        self, carried_over: Callable[[Distribution, Path], bool] = lambda package, path: False
    ) -> Transaction:
        """This reads every file that is leaving, so it is done for the final job only."""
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
        return [warning.format(package=limit.owner, requirement=limit) for limit in self.objections]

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
