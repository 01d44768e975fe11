"""What the package sources should offer, going by the tables alone."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from rlsetup.accelerators import torch_builds
from rlsetup.accelerators.torch_builds import Build
from rlsetup.model.machine import Machine
from rlsetup.model.versions import major_minor, parse
from rlsetup.planning import pairs

# For each Python, the newest release on either side of every limit: (version, first Python, last Python).
# Source: PyPI's file lists.
_RELEASES = {
    "torchrl": tuple((row.version, *row.pythons) for row in pairs.TORCHRL),
    "tensordict": tuple((row.tensordict, *row.pythons) for row in pairs.TORCHRL),
    "torchrl-nightly": (("2026.10.27", "3.10", "3.14"),),
    "tensordict-nightly": (("2026.10.26", "3.10", "3.14"),),
    "mujoco": (
        ("2.2.2", "3.7", "3.10"),
        ("2.3.7", "3.8", "3.11"),
        ("3.2.3", "3.8", "3.12"),
        ("3.3.7", "3.9", "3.13"),
        ("3.8.0", "3.10", "3.14"),
        ("3.17.0", "3.10", "3.15"),
        ("4.2.0", "3.11", "3.15"),
    ),
    "gymnasium": (("0.29.1", "3.8", "3.15"), ("1.1.1", "3.8", "3.15"), ("1.4.0", "3.10", "3.15")),
    "glfw": (("1.12.0", "3.7", "3.15"), ("2.11.1", "3.7", "3.15")),
}
_LAST_TORCH_FOR_INTEL_MACS = "2.2.2"
_NEEDS_GLIBC = ("2.7", "2.28")


def newest(project: str) -> str:
    """The newest release that the tables know."""
    return _RELEASES[project][-1][0]


def has_wheel(build: Build, machine: Machine) -> bool:
    if (machine.os, machine.arch) == ("macos", "x86_64") and build.torch > parse(_LAST_TORCH_FOR_INTEL_MACS):
        return False
    first_torch, glibc = _NEEDS_GLIBC
    if machine.glibc and major_minor(machine.glibc) < major_minor(glibc) and build.torch >= parse(first_torch):
        return False
    return machine.python in build.pythons


@dataclass(frozen=True)
class Prediction:
    """Takes the place of the sources. `guessed` are builds that the user names and the table lacks."""

    machine: Machine
    guessed: tuple[Build, ...] = ()

    def versions(self, project: str, variant: str | None = None) -> Collection[str]:
        if project in _RELEASES:
            python = major_minor(self.machine.python)
            return [
                version
                for version, first, last in _RELEASES[project]
                if major_minor(first) <= python <= major_minor(last)
            ]
        tag = "" if self.machine.os == "macos" else f"+{variant}"
        builds = (build for build in (*torch_builds.builds(self.machine.os), *self.guessed) if build.variant == variant)
        return {f"{getattr(build, project)}{tag}" for build in builds if has_wheel(build, self.machine)}

    def size(self, project: str, version: str) -> int | None:
        return None

    def torch_index_error(self) -> str | None:
        return None
