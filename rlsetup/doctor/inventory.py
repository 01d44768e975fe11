"""What an environment should hold, going by its packages' metadata and by its spec."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from importlib import metadata

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import Requirement
from packaging.version import InvalidVersion, Version

from rlsetup.components import registry
from rlsetup.environment import needs, packages, platforms
from rlsetup.environment.facts import Package, StaticFacts, Unmet
from rlsetup.environment.interpreter import Target
from rlsetup.model.machine import Machine
from rlsetup.model.spec import EnvironmentSpec


def stack(static: StaticFacts, machine: Machine) -> frozenset[str]:
    """The components' packages and the spec's, with all that they bring in."""
    installed = packages.installed(static.target)
    roots = [*registry.OWNERS, *(static.spec.requirements if static.spec else ())]
    brought = needs.closure(roots, lambda name: installed[name].requirements() if name in installed else (), machine)
    return frozenset(name for name, _need in brought)


def unmet(target: Target, machine: Machine, spec: EnvironmentSpec | None = None) -> Iterator[Unmet]:
    """What `pip check` would list."""
    installed = packages.installed(target)
    markers = {**platforms.marker_values(machine), "python_full_version": target.version, "extra": ""}
    overrides = needs.by_name(registry.overrides_for(spec))
    declared = [
        (Package(name, package.version, package.site), needs.project(need), need)
        for name, package in installed.items()
        for need in needs.overridden(package.requirements(), overrides)
        if _applies(need, markers)
    ]
    for dependant, name, need in declared:
        version = installed[name].version if name in installed else None
        if _is_met(need, version) if version else _is_there_otherwise(name, target):
            continue
        rivals = (
            other
            for other, its_name, limit in declared
            if its_name == name and version and _is_met(limit, version) and _exclude_each_other(need, limit)
        )
        yield Unmet(dependant, name, str(need.specifier), version, next(rivals, None))


def _applies(need: Requirement, markers: Mapping[str, str]) -> bool:
    try:
        return need.marker is None or need.marker.evaluate(markers)
    except (UndefinedComparison, UndefinedEnvironmentName):
        return False


def _is_met(need: Requirement, version: str) -> bool:
    try:
        return need.specifier.contains(Version(version), prereleases=True)
    except InvalidVersion:
        return True  # Nothing can be said against it.


def _is_there_otherwise(name: str, target: Target) -> bool:
    """As a nightly or a rival, or as an egg or a `setup.py develop` checkout, whose folders name no version."""
    folders = list(map(str, target.search_path))
    return any(
        list(metadata.distributions(name=one, path=folders)) for one in (name, f"{name}-nightly", *needs.rivals(name))
    )


def _exclude_each_other(one: Requirement, other: Requirement) -> bool:
    return (one.specifier & other.specifier).is_unsatisfiable()
