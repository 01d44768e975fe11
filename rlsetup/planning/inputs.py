"""What one plan is made from: the machine, the environment, and the options in checked form."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from rlsetup.accelerators import detection, torch_builds
from rlsetup.accelerators.base import Accelerator
from rlsetup.accelerators.torch_builds import Build
from rlsetup.accelerators.vendors.accelerator import VENDORS
from rlsetup.components import registry
from rlsetup.components.torchrl import compatibility
from rlsetup.environment import needs
from rlsetup.model.machine import Gpu, Machine
from rlsetup.model.plan import TORCH_FAMILY, AvailableVersions, InstalledVersions, InstallOptions, Limit
from rlsetup.model.spec import EnvironmentSpec, Profile
from rlsetup.model.versions import major_minor, parse
from rlsetup.planning import legacy, wanted
from rlsetup.planning.prediction import Prediction
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

_CUDA = re.compile(r"(?:cu(?:da)?)?([1-9][0-9])\.?([0-9])(?:\.[0-9]+)?")
_TORCH = re.compile(r"v?([0-9]{1,3}\.[0-9]{1,3}(?:\.[0-9]{1,3})?)(?:\+(cpu|cu[1-9][0-9]{2}))?")


@dataclass(frozen=True)
class PlanInputs:
    machine: Machine
    profile: Profile = "current"
    torch: str | None = None
    """A release such as `2.9.1`, or a series such as `2.9`."""
    variant: str | None = None
    nightly: bool = False
    keepable: Mapping[str, str] = field(default_factory=dict, hash=False)
    companions: tuple[str, ...] = ()
    non_ascii_path: bool = False
    sources: AvailableVersions | None = None
    held: frozenset[str] = frozenset()
    limits: tuple[Limit, ...] = ()
    spec: EnvironmentSpec = field(default_factory=EnvironmentSpec)
    repair: bool = False
    left_out: frozenset[str] = frozenset()
    """The parts of the stack that this environment does without."""
    former_torch: str = ""
    """The installed build, unless the newest is asked for."""
    setback: str = ""

    @cached_property
    def gpus(self) -> tuple[Gpu, ...]:
        return self.machine.gpus_to_serve

    @cached_property
    def accelerator(self) -> Accelerator:
        return detection.accelerator_of(self.machine)

    def served(self, build: Build) -> list[Gpu]:
        return self.accelerator.served(self.machine, build)

    @cached_property
    def project_torch(self) -> SpecifierSet:
        """The releases that a project was written for."""
        return SpecifierSet(self.spec.project.torch if self.spec.project else "")

    def limits_on(self, project: str) -> list[Limit]:
        return [limit for limit in self.limits if limit.name == project]

    @cached_property
    def available(self) -> AvailableVersions:
        return _Remembered(self.sources or Prediction(self.machine, self._guessed_builds()))

    def offered(self, project: str, variant: str | None = None) -> list[str]:
        """The project's final releases, newest first, as the sources spell them."""
        everything = () if project in self.held else self.available.versions(project, variant)
        versions = (text for text in everything if _within(self.limits, project, text))
        # AMD's stable torchvision may be numbered like a pre-release.
        finals = (
            text for text in versions if any(parse(text).release) and ("+rocm" in text or not parse(text).is_prerelease)
        )
        return sorted(finals, key=Version, reverse=True)

    def builds(self) -> tuple[Build, ...]:
        return (*torch_builds.builds(self.machine.os), *self._guessed_builds())

    def untagged_variant(self, torch: Version) -> str:
        return torch_builds.untagged_variant(self.machine.os, self.machine.arch, torch)

    def wants_release(self, build: Build) -> bool:
        if self.profile == "legacy" and str(build.torch) not in legacy.BUILDS:
            return False
        return self.torch is None or _names(self.torch, build.torch)

    def predicted(self) -> PlanInputs:
        """The same for an empty environment, going by the tables alone."""
        return replace(self, sources=None, keepable={}, held=frozenset(), former_torch="")

    def without_options(self) -> PlanInputs:
        return PlanInputs(self.machine, left_out=self.left_out)

    def on(self, *, python: str | None = None, driver: str | None = None) -> PlanInputs:
        """The same on this machine with another Python or driver."""
        machine = replace(self.machine, python=python or self.machine.python, driver=driver or self.machine.driver)
        return replace(self, machine=machine)

    def _guessed_builds(self) -> tuple[Build, ...]:
        """Beyond the table: other vendors' builds, and a newer release or CUDA that is asked for."""
        listed, newest = torch_builds.builds(self.machine.os), torch_builds.newest_torch()
        major, minor, patch = (*Version(self.torch or "0.0").release, 0)[:3]
        torch = max(newest, Version(f"{major}.{minor}.{patch}"))
        variants = {build.variant for build in listed if build.torch == newest}
        if self.variant and torch_builds.cuda_number(self.variant) > max(map(torch_builds.cuda_number, variants)):
            variants.add(self.variant)
        found = (torch_builds.find(self.machine.os, torch, variant) for variant in sorted(variants))
        return (*(build for build in found if build and not build.listed), *self.accelerator.builds(self.machine.os))


def validate_options(machine: Machine, options: InstallOptions, situation: InstalledVersions) -> PlanInputs:
    """Raises BadInput for options that are malformed or contradict each other."""
    torch, tag = _parse_torch(options.torch)
    variant = _parse_variant(options, tag)
    spec = wanted.spec_for(options, situation.spec, machine)
    there = {name.removesuffix("-nightly") for name in (*situation.installed, *situation.unfit)}
    left_out = frozenset(set(registry.PLANNED) - there if options.repair else {"torchrl"} - there - {*spec.components})
    if spec.project:
        left_out, there = _for_a_project(spec), there.intersection(TORCH_FAMILY)
    there |= set() if options.repair else {needs.project(one) for one in wanted.requirements_of(spec)}
    limits = (*situation.limits, *wanted.limits_of(spec, situation.installed))
    implied = _implied_profile(machine, torch, options.nightly, situation.installed)
    profile = options.profile or ("current" if spec.project or ("torchrl" in left_out and options.repair) else implied)
    if profile == "legacy":
        _check_legacy(torch, options.nightly)
    asked_for = {
        *(TORCH_FAMILY if options.names_a_variant else ()),
        *(compatibility.NIGHTLY if options.nightly else ()),
    }
    held = frozenset(situation.held) - asked_for
    keepable = {
        name: version
        for name, version in situation.installed.items()
        if name in held or not (options.upgrade or name in situation.unfit or not _within(limits, name, version))
    }
    return PlanInputs(
        machine=machine,
        profile=profile,
        torch=torch,
        variant=variant,
        nightly=options.nightly or (profile == "current" and not torch and _has_recent_nightlies(keepable)),
        keepable=keepable,
        companions=tuple(sorted(there.intersection(TORCH_FAMILY) - {"torch"})),
        non_ascii_path=situation.non_ascii_path and machine.os == "windows",
        sources=situation.offers,
        held=held,
        limits=limits,
        spec=spec,
        repair=options.repair,
        left_out=left_out,
        setback=options.setback,
        former_torch="" if options.upgrade else situation.installed.get("torch", ""),
    )


def _for_a_project(spec: EnvironmentSpec) -> frozenset[str]:
    """Only torch is planned, and a TorchRL that the project wants. Its other requirements are uv's to meet."""
    named = {needs.project(one) for one in wanted.requirements_of(spec)} | {*spec.components}
    return frozenset({*registry.PLANNED} - named.intersection({"torch", "torchrl"}))


def _within(limits: Collection[Limit], project: str, version: str) -> bool:
    return all(limit.specifier.contains(version, prereleases=True) for limit in limits if limit.name == project)


class _Remembered:
    """Puts each question to the sources once."""

    def __init__(self, offers: AvailableVersions) -> None:
        self._offers = offers
        self._answers: dict[tuple[str, str | None], Collection[str]] = {}

    def versions(self, project: str, variant: str | None = None) -> Collection[str]:
        if (project, variant) not in self._answers:
            self._answers[project, variant] = self._offers.versions(project, variant)
        return self._answers[project, variant]

    def size(self, project: str, version: str) -> int | None:
        return self._offers.size(project, version)

    def torch_index_error(self, variant: str = "cpu") -> str | None:
        return self._offers.torch_index_error(variant)


def _names(asked: str, torch: Version) -> bool:
    release = Version(asked).release
    return torch.release[: len(release)] == release


def _parse_torch(text: str | None) -> tuple[str | None, str | None]:
    if text is None:
        return None, None
    if not (match := _TORCH.fullmatch(text.strip().lower())):
        raise BadInput(_("--torch takes a version such as 2.14.1 or 2.14, not '{text}'.").format(text=text))
    return match[1], match[2]


def _parse_variant(options: InstallOptions, tag: str | None) -> str | None:
    named = {"--cpu": "cpu" if options.cpu else None, f"--torch {options.torch}": tag}
    if options.cuda is not None:
        if not (match := _CUDA.fullmatch(options.cuda.strip().lower())):
            raise BadInput(_("--cuda takes a version such as 12.6, not '{text}'.").format(text=options.cuda))
        named[f"--cuda {options.cuda}"] = f"cu{match[1]}{match[2]}"
    named[f"--accelerator {options.accelerator}"] = None if options.accelerator == "cuda" else options.accelerator
    if options.accelerator == "cuda" and (flag := next((flag for flag in named if named[flag] == "cpu"), None)):
        raise _contradiction(flag, "--accelerator cuda")
    flags = {variant: flag for flag, variant in named.items() if variant}
    if len(flags) > 1:
        raise _contradiction(*list(flags.values())[:2])
    return next((variant for variant in flags if variant not in VENDORS), None)


def _implied_profile(machine: Machine, torch: str | None, nightly: bool, installed: Mapping[str, str]) -> Profile:
    if nightly or (torch and not _is_legacy_torch(torch)):
        return "current"
    if torch and major_minor(torch) < (2, 0):
        return "legacy"  # No TorchRL that knows Gymnasium goes with it.
    return "legacy" if legacy.is_installed(installed, machine.python) else "current"


def _is_legacy_torch(asked: str) -> bool:
    return any(_names(asked, Version(release)) for release in legacy.BUILDS)


def _check_legacy(torch: str | None, nightly: bool) -> None:
    hint = _("The legacy profile is torch 1.13.1 or 2.0.0, with TorchRL 0.0.5.")
    if nightly:
        raise _contradiction("--profile legacy", "--nightly", hint)
    if torch and not _is_legacy_torch(torch):
        raise _contradiction("--profile legacy", f"--torch {torch}", hint)


def _has_recent_nightlies(installed: Mapping[str, str]) -> bool:
    dated = all(major_minor(installed.get(name, "")) >= (2026,) for name in compatibility.NIGHTLY.values())
    return dated and not any(name in installed for name in compatibility.NIGHTLY)


def _contradiction(first: str, second: str, hint: str = "") -> BadInput:
    return BadInput(_("{first} and {second} contradict each other.").format(first=first, second=second), hint)
