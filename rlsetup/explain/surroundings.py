"""What is known of where a program ran: all of it from an environment, or the versions that a log happens to show."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from rlsetup.components import registry
from rlsetup.environment import needs, packages, platforms, stored_spec
from rlsetup.environment.interpreter import Target
from rlsetup.environment.packages import Distribution
from rlsetup.explain.program import Program
from rlsetup.model.machine import Machine
from rlsetup.model.spec import EnvironmentSpec

_VERSION = r"v?(?P<version>\d{1,4}\.\d{1,4}[\w.+]{0,20})"
_NAME = r"(?P<name>[A-Za-z][\w.-]{1,40})"
# A line that lists what is installed. One that only asks for a release has more words.
_LISTED = re.compile(
    rf"(?:^[\s*-]*(?:OpenAI )?|, ){_NAME}(?: version)?(?:==?|: ?|\s+){_VERSION}(?=,|\s*$|\s+\w+\s+\S+$)"
)
_REPORTED = (
    re.compile(rf"already satisfied: {_NAME}.* \({_VERSION}\)$"),
    re.compile(rf"(?:but you have|be run in) {_NAME} {_VERSION}"),
    re.compile(rf"packages[/\\]{_NAME}-{_VERSION}-py[\d.]+\.egg"),
)
_JUST_INSTALLED = re.compile(rf" {_NAME}-{_VERSION}")
_LONGEST_LISTING = 300


@dataclass(frozen=True)
class Surroundings:
    os: str = "windows"
    versions: Mapping[str, str] = field(default_factory=dict)
    target: Target | None = None
    """With it, `versions` is complete."""
    installed: Mapping[str, Distribution] = field(default_factory=dict)
    program: Program = field(default_factory=Program)
    ran_here: bool = False
    """The log is known to come from this environment."""

    @classmethod
    def of(cls, target: Target) -> Surroundings:
        installed = packages.installed(target)
        versions = {name: package.version for name, package in installed.items()}
        return cls(target.os, versions, target, installed)

    @functools.cached_property
    def spec(self) -> EnvironmentSpec | None:
        return stored_spec.load(self.target.prefix) if self.target else None

    @property
    def held(self) -> set[str]:
        """The stack that rlsetup has chosen and proved here. One program's needs don't move it."""
        components = registry.named(self.spec.components if self.spec else ())
        planned = {name for component in components if component.planned for name in component.packages}
        is_current = self.spec is not None and self.spec.profile == "current"
        return (planned & self.versions.keys()) - ({"gym"} if is_current else set())

    def without_program(self) -> Surroundings:
        return replace(self, program=Program())

    def version(self, name: str) -> str | None:
        """Of the package, or of one that stands in for it."""
        return next(filter(None, map(self.versions.get, (name, f"{name}-nightly", *needs.rivals(name)))), None)

    def lacks(self, name: str) -> bool:
        return self.target is not None and self.version(name) is None

    def meets(self, requirement: str) -> bool | None:
        """None if the package's version isn't known."""
        wanted = Requirement(requirement)
        version = self.version(needs.project(wanted))
        return needs.allows(wanted, version) if version else None

    def label(self, name: str) -> str:
        return " ".join(filter(None, (name, self.version(name))))

    def package_of(self, module: str) -> str:
        """For a module that is installed."""
        known = registry.providers().get(module)
        name = needs.project(Requirement(known)) if known else canonicalize_name(module)
        return name if name in self.versions else self._owners.get(module, name)

    def declared_by(self, name: str) -> list[Requirement]:
        """Without what only its extras ask for."""
        if not (self.target and name in self.installed):
            return []
        machine = Machine(self.target.os, self.target.arch, self.target.series)
        return [need for need in self.installed[name].requirements() if platforms.applies(need.marker, machine)]

    def can_import(self, module: str) -> bool:
        """By the files on the search path, for a top-level name."""
        folders = (*self.target.search_path, self.target.site_packages) if self.target else ()
        files = (
            file
            for folder in folders
            for ending in ("", ".py", ".*pyd", ".*so")
            for file in folder.glob(module + ending)
        )
        owner = self.installed.get(self.package_of(module))
        return any(files) or bool(owner and owner.is_from_source())

    @functools.cached_property
    def _owners(self) -> dict[str, str]:
        return {module: name for name, package in self.installed.items() for module in package.modules()}


def versions_in(lines: Iterable[str]) -> dict[str, str]:
    """From `pip list`, `conda list`, an installer's report or a bug report's form. The last word counts."""
    found: list[re.Match[str]] = []
    for line in lines:
        if line.startswith("Successfully installed"):
            found += _JUST_INSTALLED.finditer(line)
        elif len(line) < _LONGEST_LISTING and "." in line:
            found += [*_LISTED.finditer(line), *filter(None, (pattern.search(line) for pattern in _REPORTED))]
    return {canonicalize_name(one["name"]).replace("pytorch", "torch"): one["version"].rstrip(".") for one in found}
