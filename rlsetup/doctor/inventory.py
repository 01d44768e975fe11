"""What an environment should hold, going by its packages' metadata and by the lock that `rlsetup install` left."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from rlsetup.environment import packages, platforms
from rlsetup.environment.facts import Package, Unmet
from rlsetup.environment.interpreter import Target
from rlsetup.model.machine import Machine
from rlsetup.system.errors import BadInput


def locked(prefix: Path) -> frozenset[str]:
    """The packages of rlsetup's own install here."""
    if (prefix / "pylock.toml").is_file():
        from rlsetup.installer import pylock_file  # It brings in all the package sources' code, which is slow to load.

        with contextlib.suppress(BadInput):
            lock = pylock_file.load(prefix)
            if lock.notes:
                return frozenset({*(package.name for package in lock.document.packages), *lock.notes.kept})
    return frozenset()


def unmet(target: Target, machine: Machine) -> Iterator[Unmet]:
    """What `pip check` would list."""
    installed = packages.installed(target)
    markers = {**platforms.marker_values(machine), "python_full_version": target.version, "extra": ""}
    needs = [
        (Package(name, package.version, package.site), canonicalize_name(need.name), need)
        for name, package in installed.items()
        for need in package.requirements()
        if _applies(need, markers)
    ]
    for dependant, name, need in needs:
        version = installed[name].version if name in installed else None
        if _is_met(need, version) if version else _is_there_otherwise(name, target):
            continue
        rivals = (
            other
            for other, its_name, limit in needs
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
    """As a nightly, or as an egg or a `setup.py develop` checkout, whose folders name no version."""
    folders = list(map(str, target.search_path))
    return any(list(metadata.distributions(name=one, path=folders)) for one in (name, f"{name}-nightly"))


def _exclude_each_other(one: Requirement, other: Requirement) -> bool:
    return (one.specifier & other.specifier).is_unsatisfiable()
