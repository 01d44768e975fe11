"""What an environment has, as an install must take it into account."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from rlsetup.accelerators import detection
from rlsetup.environment import needs, packages, stored_spec
from rlsetup.environment.interpreter import Target
from rlsetup.environment.packages import Distribution
from rlsetup.indexes.catalogue import VENDORS_OWN
from rlsetup.model.machine import Machine
from rlsetup.model.plan import TORCH_FAMILY, AvailableVersions, InstalledVersions, Plan
from rlsetup.model.spec import EnvironmentSpec


@dataclass(frozen=True)
class InstalledPackages:
    """By default, those of an empty environment."""

    machine: Machine
    installed: Mapping[str, Distribution] = field(default_factory=dict)
    copies: tuple[Distribution, ...] = ()
    """All that is in the environment's own site-packages."""
    spec: EnvironmentSpec | None = None
    non_ascii_path: bool = False

    @classmethod
    def read(cls, target: Target, machine: Machine) -> InstalledPackages:
        copies, spec = tuple(packages.distributions([target.site_packages])), stored_spec.load(target.prefix)
        return cls(machine, packages.installed(target), copies, spec, not str(target.prefix).isascii())

    @property
    def variant(self) -> str:
        return packages.torch_variant(self.installed["torch"]) if "torch" in self.installed else "cpu"

    @cached_property
    def irreplaceable(self) -> frozenset[str]:
        """What no package source could bring back: the user's checkouts, and another vendor's torch."""
        from_source = {name for name, package in self.installed.items() if package.is_from_source()}
        family = self.installed.keys() & TORCH_FAMILY if packages.is_foreign_torch(self.installed, self.spec) else ()
        return frozenset({*from_source, *family})

    def situation(self, offers: AvailableVersions | None = None) -> InstalledVersions:
        versions = {name: package.version for name, package in self.installed.items()}
        if "torch" in versions:
            versions["torch"] = f"{versions['torch'].partition('+')[0]}+{self.variant}"
        return InstalledVersions(
            installed=versions,
            spec=self.spec,
            non_ascii_path=self.non_ascii_path,
            offers=offers,
            held=self.irreplaceable,
        )

    def pins(self, plan: Plan) -> dict[str, str]:
        """A kept torch from PyPI is planned as `2.9.1+cpu`, but its metadata and its source call it `2.9.1`."""
        untagged = {
            (name, f"{package.version.partition('+')[0]}+{self.variant}"): package.version
            for name, package in self.installed.items()
        }
        return {name: untagged.get((name, version), version) for name, version in plan.packages.items()}

    def of_another_variant(self, plan: Plan | None) -> set[str]:
        """What must go when the variant changes.

        The old torch would satisfy a pin that has no local tag. Its CUDA libraries, which on Linux are packages of
        their own, have other names than the next CUDA's but may own the same files.
        """
        if plan is None or "torch" not in self.installed or self.variant == plan.variant:
            return set()
        family = self.installed.keys() & set(TORCH_FAMILY)
        runtimes = tuple(start for one in detection.ACCELERATORS.values() for start in one.runtime_packages)
        libraries = {name for name in self.brought_in_by(family) if name.startswith(runtimes)}
        for name in self.installed.keys() - self.brought_in_by(family):
            libraries -= self.brought_in_by([name], not_through=family)
        # These come by an extra, and none serves another build.
        return family | libraries | set(filter(VENDORS_OWN.fullmatch, self.installed))

    def brought_in_by(self, names: Iterable[str], not_through: Collection[str] = ()) -> set[str]:
        followed = self.installed.keys() - set(not_through)
        everything = needs.closure(
            names, lambda name: self.installed[name].requirements() if name in followed else (), self.machine
        )
        return {name for name, _need in everything if name in self.installed}
