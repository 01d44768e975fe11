"""Whether what is installed meets requirements, judged from metadata alone, so with no network."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion

from rlsetup.environment import platforms
from rlsetup.environment.packages import Distribution
from rlsetup.model.machine import Machine

# The packages of a group share a folder, so only one may be installed, and it does for all. The first is preferred.
_RIVALS = (
    ("pygame-ce", "pygame"),
    ("opencv-python", "opencv-python-headless", "opencv-contrib-python", "opencv-contrib-python-headless"),
    ("box2d", "box2d-py", "box2d-kengz"),
)


def rivals(name: str) -> tuple[str, ...]:
    """The packages that share this one's folder, and itself; none if it has the folder to itself."""
    return next((group for group in _RIVALS if name in group), ())


def project(requirement: Requirement) -> str:
    return canonicalize_name(requirement.name)


def closure(
    requirements: Iterable[str], declared_by: Callable[[str], Iterable[Requirement]], machine: Machine
) -> Iterator[tuple[str, Requirement]]:
    """These requirements and all that they bring in, each with its project's normalised name."""
    pending = [Requirement(line) for line in requirements]
    seen: set[tuple[str, str]] = set()
    while pending:
        requirement = pending.pop()
        name = project(requirement)
        yield name, requirement
        for extra in ("", *requirement.extras):
            if (name, extra) not in seen:
                seen.add((name, extra))
                pending += [need for need in declared_by(name) if platforms.applies(need.marker, machine, extra)]


def unmet(
    requirements: Iterable[str], installed: Mapping[str, Distribution], machine: Machine, overrides: Sequence[str] = ()
) -> Iterator[str]:
    """The names that these requirements need and don't get. A package that shares another's folder does for it."""
    overriding = by_name(overrides)

    def declared_by(name: str) -> list[Requirement]:
        return overridden(installed[name].requirements(), overriding) if name in installed else []

    for name, need in closure(requirements, declared_by, machine):
        if not (allows(need, installed[name].version) if name in installed else installed.keys() & rivals(name)):
            yield name


def unsatisfied(
    packages: Iterable[Distribution], versions: Mapping[str, str | None], machine: Machine
) -> Iterator[tuple[Distribution, Requirement]]:
    """The packages that ask for something other than these versions; None is a package that goes."""
    for package in packages if versions else ():
        for need in package.requirements():
            name = project(need)
            if name in versions and platforms.applies(need.marker, machine) and not allows(need, versions[name]):
                yield package, need


def allows(requirement: Requirement, version: str | None) -> bool:
    try:
        return version is not None and requirement.specifier.contains(version, prereleases=True)
    except InvalidVersion:
        return not requirement.specifier


def by_name(requirements: Iterable[str]) -> dict[str, Requirement]:
    return {project(one): one for one in map(Requirement, requirements)}


def overridden(declared: Iterable[Requirement], overrides: Mapping[str, Requirement]) -> list[Requirement]:
    """As uv applies overrides: each takes the place of any requirement of its name."""
    return [_where(one.marker, overrides[project(one)]) if project(one) in overrides else one for one in declared]


def _where(marker: Marker | None, override: Requirement) -> Requirement:
    narrowed = copy.copy(override)
    narrowed.marker = marker & override.marker if marker and override.marker else marker or override.marker
    return narrowed
