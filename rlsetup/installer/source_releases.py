"""Releases that have no wheel: source archives and repositories. They are read here, and built only after a yes.

uv would run each one's setup.py to learn what it needs. Instead it is told, from the archive's own metadata.
"""

from __future__ import annotations

import functools
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from importlib import metadata
from pathlib import Path, PurePosixPath
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from rlsetup.environment import needs, platforms
from rlsetup.indexes import archives, catalogue, download, vcs, web
from rlsetup.indexes.archives import BuildFailed
from rlsetup.indexes.model import Release, Wheel
from rlsetup.indexes.resolver import Resolver
from rlsetup.indexes.settings import Sources
from rlsetup.model.machine import Machine
from rlsetup.model.plan import TORCH_FAMILY
from rlsetup.model.versions import parse
from rlsetup.projects.declared import manifests, pip
from rlsetup.projects.declared.model import Declarations, Package, Role
from rlsetup.system import background, textfiles
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

_LARGEST_ARCHIVE = 30 * textfiles.MEGABYTE
# Knowing these saves a round of solving. Any other is found when uv passes it over.
_UNBUILT_UNDER = {"hydra-core": "antlr4-python3-runtime", "omegaconf": "antlr4-python3-runtime", "wandb": "pathtools"}
_COMPILES = re.compile(
    rb"\bext_modules\s*=\s*(?!\[\s*\])|\b(maturin|mesonpy|scikit_build_core|cffi_modules|RustExtension)\b"
)
_READ = re.compile(
    r"^[^/]+/(PKG-INFO|METADATA|setup\.(py|cfg)|pyproject\.toml|requirements\.txt|(src/)?\w+/__init__\.py)$"
    r"|\.egg-info/requires\.txt$"
)


class SourceReleases:
    def __init__(self, sources: Sources) -> None:
        self._sources, self._catalogue = sources, catalogue.of(sources)
        self._read: dict[str, Release] = {}
        self._listed: dict[tuple[str, Machine], list[Wheel]] = {}
        self._unfit: set[str] = set()
        """Projects that are compiled, and files that have failed to build."""
        self._of_interest: set[str] = set()

    def installable(self, name: str, machine: Machine) -> Sequence[Version] | str:
        """A package's releases, or why none can be installed."""
        found = self._catalogue.versions(name, machine) | {file.version for file in self._unbuilt(name, machine)}
        if found and not self._catalogue.has_outgrown_its_wheels(name, machine):
            return list(map(parse, found))
        if failures := self._catalogue.failures():
            raise failures[0]
        if not self._catalogue.lists(name):
            return _("No package source has a package of this name.")
        return _needs_a_compiler(machine)

    def at(self, requirement: Requirement, machine: Machine) -> Release:
        """Raises a Problem if it can't be fetched, or would have to be compiled."""
        url = requirement.url or ""
        if url not in self._read:
            self._read[url] = self._inspect(vcs.file_for(needs.project(requirement), url, self._sources))
        if self._read[url].file.url in self._unfit:
            raise BuildFailed(self._read[url].file, "")
        filename = self._read[url].file.filename
        if self._read[url].is_compiled or (filename.endswith(".whl") and platforms.rank(filename, machine) is None):
            raise Problem(_needs_a_compiler(machine), id="compiler-missing")
        return self._read[url]

    def wheels(self, resolver: Resolver, requirements: Iterable[str]) -> tuple[Wheel, ...]:
        """Solve again for as long as uv passes over a package with unbuilt releases, or takes one that is unread."""
        machine, wanted = resolver.machine, list(map(Requirement, requirements))
        direct = [self.at(one, machine) for one in wanted if one.url and needs.project(one) not in resolver.present]
        exact = {name: one.version for name, one in resolver.present.items()}
        exact |= {one.file.name: one.file.version for one in direct}
        lines = [
            f"{str(one).partition('@')[0]}=={exact[needs.project(one)]}" if one.url else str(one) for one in wanted
        ]
        self._of_interest |= {needs.project(one) for one in wanted if self._best_is_unbuilt(one, machine)}
        self._of_interest |= {_UNBUILT_UNDER[name] for name in _UNBUILT_UNDER.keys() & map(needs.project, wanted)}
        while True:
            unbuilt = [file for name in sorted(self._of_interest) for file in self._unbuilt(name, machine)]
            offered = [*(self._read.get(file.url, Release(file)) for file in unbuilt), *direct]
            attempt = replace(resolver, offered=offered, visited=set())
            try:
                versions = attempt.versions(lines)
                self._catalogue.prefetch(versions)
            except Problem as conflict:
                named = attempt.visited.intersection(re.findall(r"[a-z][a-z0-9-]+", conflict.hint))
                if conflict.id == "no-matching-distribution" and self._take_in(named, machine):
                    continue
                raise
            unread = [
                file for file in unbuilt if versions.get(file.name) == file.version and file.url not in self._read
            ]
            background.each(self._read_unbuilt, unread, web.CONNECTIONS)
            fit = all(self._fits(self._read[file.url], versions, machine) for file in unread)
            if not self._take_in(self._mostly_unbuilt(attempt.visited - versions.keys(), machine), machine) and fit:
                return attempt.files(versions)

    def withdraw(self, file: Wheel) -> bool:
        """Stop offering a release that has failed to build. False if that is no news."""
        is_new = file.url not in self._unfit
        self._unfit.add(file.url)
        return is_new

    def read_ahead(self, name: str, version: Version, machine: Machine) -> bool:
        """Returns whether the release turns out to need a compiler."""
        for file in self._unbuilt(name, machine):
            if Version(file.version) == version and file.url not in self._read:
                self._read_unbuilt(file)
                return name in self._unfit
        return False

    def _best_is_unbuilt(self, wanted: Requirement, machine: Machine) -> bool:
        name = needs.project(wanted)
        unbuilt = (
            set() if wanted.url or name in TORCH_FAMILY else {file.version for file in self._unbuilt(name, machine)}
        )
        versions = unbuilt and unbuilt | self._catalogue.versions(name, machine)
        return max(wanted.specifier.filter(versions), key=parse, default=None) in unbuilt

    def _fits(self, release: Release, versions: Mapping[str, str], machine: Machine) -> bool:
        """Whether a solution that knew nothing of its requirements meets them all the same."""
        applying = (
            need for need in release.requires if "extra" in str(need.marker) or platforms.applies(need.marker, machine)
        )
        return not release.is_compiled and all(
            needs.allows(need, versions.get(needs.project(need))) for need in applying
        )

    def _mostly_unbuilt(self, names: set[str], machine: Machine) -> set[str]:
        """uv passes over many a package for other reasons, and most have an early release without a wheel."""
        self._catalogue.prefetch(names)
        return {
            name for name in names if len(self._unbuilt(name, machine)) >= len(self._catalogue.versions(name, machine))
        }

    def _take_in(self, names: set[str], machine: Machine) -> bool:
        new = names - self._of_interest
        self._catalogue.prefetch(new)
        self._of_interest |= new
        return any(self._unbuilt(name, machine) for name in new)

    def _unbuilt(self, name: str, machine: Machine) -> list[Wheel]:
        if (name, machine) not in self._listed:
            files = self._catalogue.unbuilt(name, machine)
            self._listed[name, machine] = [file for file in files if (file.size or 0) <= _LARGEST_ARCHIVE]
        return [file for file in self._listed[name, machine] if self._unfit.isdisjoint((name, file.url))]

    def _read_unbuilt(self, file: Wheel) -> None:
        self._read[file.url] = release = self._inspect(file)
        self._unfit.update([file.name] if release.is_compiled else [])

    def _inspect(self, file: Wheel) -> Release:
        members = archives.members(download.archive(file, self._sources).path, _READ)
        top = {name.partition("/")[2]: data for name, data in members.items() if name.count("/") == 1}
        package, lines = _published_in(members) if top.keys() & {"PKG-INFO", "METADATA"} else _declared_in(top)
        if file.is_direct:
            file = replace(file, name=canonicalize_name(package.name or file.name), version=str(parse(package.version)))
        compiled = any(_COMPILES.search(top.get(name, b"")) for name in ("setup.py", "pyproject.toml"))
        modules = frozenset(PurePosixPath(name).parent.name for name in members if name.endswith("/__init__.py"))
        return Release(file, tuple(filter(None, map(_mended, lines))), compiled, modules)


@functools.lru_cache(maxsize=4)
def of(sources: Sources) -> SourceReleases:
    return SourceReleases(sources)


class _Metadata(metadata.Distribution):
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files

    def read_text(self, filename: str) -> str | None:
        return self._files[filename].decode(errors="replace") if filename in self._files else None

    def locate_file(self, path: Any) -> Any:
        raise NotImplementedError


def _published_in(members: Mapping[str, bytes]) -> tuple[Package, list[str]]:
    """An older archive has its requirements in its egg-info, which may be under `src`. Deeper ones are others'."""
    deepest_first = sorted(members, key=lambda name: -name.count("/"))
    found = _Metadata({PurePosixPath(name).name: members[name] for name in deepest_first if name.count("/") <= 3})
    headers = found.metadata.json
    return Package(str(headers.get("name", "")), str(headers.get("version", "0"))), found.requires or []


def _declared_in(files: Mapping[str, bytes]) -> tuple[Package, list[str]]:
    """A repository has no metadata yet, so its manifests are read as a project's are."""
    declarations = Declarations()
    with tempfile.TemporaryDirectory(prefix="rlsetup-") as folder:
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
        manifests.read_package(Path(folder), declarations)
        if not declarations.lines and b"requirements.txt" in files.get("setup.py", b"") and "requirements.txt" in files:
            pip.read(Path(folder, "requirements.txt"), declarations)
    lines = [str(line.requirement) for line in declarations.lines if line.role is Role.REQUIRED]
    return declarations.packages.get(Path(folder), Package()), lines


def _mended(line: str) -> Requirement | None:
    try:
        return Requirement(archives.mended(line.encode()).decode())
    except InvalidRequirement:
        return None


def _needs_a_compiler(machine: Machine) -> str:
    sentence = _(
        "It has no wheel for Python {python} on {os}, and building it takes a compiler. "
        "See whether conda-forge has it, build it with pip once a compiler is installed, or use WSL."
    )
    return sentence.format(python=machine.python, os=machine.os)
