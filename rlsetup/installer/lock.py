"""A lock file that has been read, and what it means for one machine."""

from __future__ import annotations

import dataclasses
import itertools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from packaging import pylock
from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.tags import Tag
from packaging.version import Version

from rlsetup.components import registry
from rlsetup.environment import platforms
from rlsetup.indexes import catalogue, constraints, pages, resolver, urls, vcs
from rlsetup.indexes.catalogue import SOURCE_ONLY, VENDORS_OWN
from rlsetup.indexes.model import Wheel
from rlsetup.indexes.settings import Sources
from rlsetup.model.machine import Machine
from rlsetup.model.plan import TORCH_FAMILY, Plan
from rlsetup.model.spec import ESSENTIAL_COMPONENTS, PYTHONS, EnvironmentSpec
from rlsetup.system import redaction
from rlsetup.system.errors import BadInput, Problem
from rlsetup.system.language import _

# A machine names only the series, and a lock may ask for a late patch release of it.
_LATE_PATCH = 99


@dataclass(frozen=True)
class Notes:
    """The table [tool.rlsetup]: what the standard has no place for."""

    os: str
    arch: str
    python: str
    spec: EnvironmentSpec
    bundle: bool
    planned: tuple[str, ...]
    """The packages that the plan named, as against their dependencies."""
    kept: Mapping[str, str]
    """Versions that were installed already, from files unknown."""

    def to_table(self) -> dict[str, object]:
        table = dict(vars(self))
        return {**table.pop("spec").to_table(), **table}

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> Notes:
        """Raises KeyError, TypeError or ValueError if it is damaged."""
        if not re.fullmatch(r"3\.[0-9]{1,2}", table["python"]):
            raise ValueError(table)
        return cls(
            os=str(table["os"]),
            arch=str(table["arch"]),
            python=table["python"],
            spec=EnvironmentSpec.from_table(table),
            bundle=table["bundle"] is True,
            planned=tuple(map(str, table["planned"])),
            kept={name: str(Version(version)) for name, version in dict(table["kept"]).items()},
        )


@dataclass(frozen=True)
class Lock:
    """`notes` is None in a lock that another tool wrote."""

    path: Path
    document: pylock.Pylock
    notes: Notes | None

    @property
    def python(self) -> str | None:
        return self.notes.python if self.notes else None

    @property
    def is_bundle(self) -> bool:
        return bool(self.notes and self.notes.bundle)

    def pythons(self, machine: Machine) -> tuple[str, ...]:
        """The series that it can be installed into, the machine's own first. Raises the Problem if there is none."""
        candidates = [self.python] if self.python else dict.fromkeys([machine.python, *PYTHONS])
        suitable, problems = [], []
        for series in candidates:
            try:
                self._select(dataclasses.replace(machine, python=series))
                suitable.append(series)
            except Problem as problem:
                problems.append(problem)
        if not suitable:
            raise problems[0]
        return tuple(suitable)

    def plan(self, machine: Machine) -> Plan:
        """The lock in the place of a plan."""
        versions = {wheel.name: wheel.version for wheel in self._select(machine)} | dict(self._kept)
        spec = self.notes.spec if self.notes else _spec_of(versions)
        planned = self.notes.planned if self.notes else registry.OWNERS
        return Plan(
            python=machine.python,
            variant=spec.variant,
            packages={name: versions[name] for name in planned if name in versions},
            reasons=(_("These are the versions in {path}.").format(path=self.path),),
            cpu_beside_gpu=spec.cpu_beside_gpu,
            profile=spec.profile,
            wanted=spec,
        )

    def wheels(self, machine: Machine, sources: Sources) -> tuple[Wheel, ...]:
        """The files to install. A bundle needs nothing of the sources."""
        locked = self._select(machine)
        if not self.is_bundle:
            variant = self.plan(machine).variant
            locked = [_nearest(wheel, machine, sources, variant) for wheel in locked]
            kept = ((name, _tagged(name, version, variant, machine)) for name, version in self._kept.items())
            locked += [resolver.locate(name, version, machine, sources, variant) for name, version in kept]
        if missing := [urls.local_path(wheel.url) for wheel in locked if _is_missing(wheel)]:
            message = _("{lock} names files that aren't there ({count}), such as {path}.")
            hint = _("Copy the whole bundle again.") if self.is_bundle else _("Name their folder in PIP_FIND_LINKS.")
            raise Problem(
                message.format(lock=self.path, count=len(missing), path=missing[0]), hint, id="download-failed"
            )
        return tuple(locked)

    @property
    def _kept(self) -> Mapping[str, str]:
        return self.notes.kept if self.notes else {}

    def _select(self, machine: Machine) -> list[Wheel]:
        if self.notes and _describe(self.notes) != _describe(machine):
            message = _("{path} is for {locked}, but this is {actual}.")
            raise Problem(
                message.format(path=self.path, locked=_describe(self.notes), actual=_describe(machine)),
                _("Use a Python like that, or make a lock or a bundle for this computer."),
                id="no-matching-distribution",
            )
        values: Any = platforms.marker_values(machine, _LATE_PATCH)
        tags = [Tag(*tag.split("-")) for tag in platforms.ranks(machine)]
        try:
            chosen = list(self.document.select(environment=values, tags=tags))
        except (pylock.PylockSelectError, UndefinedComparison, UndefinedEnvironmentName) as error:
            message = _("{path} doesn't serve {actual}.").format(path=self.path, actual=_describe(machine))
            raise Problem(message, str(error), id="no-matching-distribution") from None
        return [self._wheel(package.name, str(package.version or 0), file) for package, file in chosen]

    def _wheel(self, name: str, locked: str, file: object) -> Wheel:
        message = _("{path} has no wheel of {name} for this Python, and rlsetup builds nothing from source.")
        unbuilt = Problem(message.format(path=self.path, name=name), id="no-matching-distribution")
        builds = bool(self.notes and self.notes.spec.project)
        if builds and isinstance(file, pylock.PackageVcs) and file.url:
            return Wheel(
                name, locked, f"{name}.tar.gz", vcs.address(file.url, file.commit_id, file.subdirectory), is_direct=True
            )
        if not isinstance(file, pylock.PackageWheel | pylock.PackageSdist | pylock.PackageArchive):
            raise unbuilt
        url = (self.path.parent / file.path).as_uri() if file.path else urls.parse(file.url or "", self.path.parent)[0]
        filename = getattr(file, "name", None) or unquote(urlsplit(url).path).rpartition("/")[2]
        if not (filename.endswith(".whl") or name in SOURCE_ONLY or builds):
            raise unbuilt
        sha256 = file.hashes.get("sha256", "").lower() or None
        if builds and isinstance(file, pylock.PackageArchive) and pages.SHA256.fullmatch(sha256 or ""):
            return Wheel(
                name, locked, name + (".zip" if filename.endswith(".zip") else ".tar.gz"), url, sha256, is_direct=True
            )
        try:
            project, version = pages.identify(filename)
        except ValueError:
            project = version = ""
        if project != name or (sha256 and not pages.SHA256.fullmatch(sha256)):
            raise BadInput(_("The entry for {name} in {path} is damaged.").format(name=name, path=self.path))
        return Wheel(name, version, filename, url, sha256, file.size)


def _nearest(wheel: Wheel, machine: Machine, sources: Sources, variant: str) -> Wheel:
    """The same file from a local source; or from any, if a mirror is chosen or the lock's own address is no use."""
    listed, masked = catalogue.of(sources), redaction.MASK in wheel.url
    far = sources.mirror is not None or masked or _is_missing(wheel)
    if wheel.is_direct or (urls.is_local(wheel.url) and not far):
        return wheel
    # With a locked hash any source will do. Without one, the order of the indexes protects the name.
    indexes = sources.indexes if wheel.sha256 or not far else listed.indexes_for(wheel.name)
    near = [index for index in indexes if far or urls.is_local(index.url)]
    if masked or (far and (wheel.name in TORCH_FAMILY or VENDORS_OWN.fullmatch(wheel.name))):
        near += filter(None, [listed.torch_folder(variant)])
    named = [constraints.of(wheel.name, sources, machine).wheel_for(machine)] if masked else []
    copies = (copy for index in near for copy in listed.files(index, wheel.name, machine, yanked=True))
    unbuilt = listed.unbuilt(wheel.name, machine) if far and not wheel.filename.endswith(".whl") else []
    matching = (
        copy
        for copy in itertools.chain(filter(None, named), copies, unbuilt)
        if copy.filename == wheel.filename and copy.sha256 in (None, wheel.sha256)
    )
    if copy := next(matching, None):
        return dataclasses.replace(wheel, url=copy.url)
    if masked:
        message = _("{file} is from a private source at {server}, and none of your sources has it.")
        hint = _("A lock holds no tokens. Give that source to pip or uv, as on the computer that made the lock.")
        absent = Problem(message.format(file=wheel.filename, server=urls.server(wheel.url)), hint, id="download-failed")
        raise next(iter(listed.failures()), absent)
    return wheel


def _tagged(name: str, version: str, variant: str, machine: Machine) -> str:
    """conda's torch has no tag in its version. Untagged, it would be the CPU build on Windows, and CUDA's on Linux."""
    untagged_is_cpu = machine.os != "linux"
    differs = name in TORCH_FAMILY and "+" not in version and (variant == "cpu") != untagged_is_cpu
    return f"{version}+{variant}" if differs else version


def _spec_of(versions: Mapping[str, str]) -> EnvironmentSpec:
    """For a lock that another tool wrote. It names no add-ons, since it may lack some of what they bring."""
    components = (*ESSENTIAL_COMPONENTS, *versions.keys() & {"torchrl"})
    return EnvironmentSpec(components, (), "legacy" if "gym" in versions else "current", _variant_of(versions))


def _variant_of(versions: Mapping[str, str]) -> str:
    """Without a tag, torch's variant shows in the CUDA runtime that comes with it."""
    runtime = next((version for name, version in versions.items() if name.startswith("nvidia-cuda-runtime")), None)
    return versions.get("torch", "").partition("+")[2] or ("cu" + "".join(runtime.split(".")[:2]) if runtime else "cpu")


def _is_missing(wheel: Wheel) -> bool:
    return urls.is_local(wheel.url) and not urls.local_path(wheel.url).is_file()


def _describe(system: Notes | Machine) -> str:
    return f"Python {system.python} ({system.os}, {system.arch})"
