"""Whether what is installed meets requirements, judged from metadata alone, so with no network."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion

from rlsetup.environment import platforms
from rlsetup.environment.packages import Distribution
from rlsetup.model.machine import Machine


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


def all_met(requirements: Iterable[str], installed: Mapping[str, Distribution], machine: Machine) -> bool:
    everything = closure(requirements, lambda name: installed[name].requirements(), machine)
    return all(name in installed and allows(need, installed[name].version) for name, need in everything)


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
