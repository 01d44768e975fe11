"""What the package sources should offer, going by the tables alone."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from rlsetup.accelerators import torch_builds
from rlsetup.accelerators.torch_builds import Build
from rlsetup.components.mujoco import releases
from rlsetup.components.torchrl import compatibility
from rlsetup.model.machine import Machine
from rlsetup.model.versions import major_minor, parse, released_for

_RELEASES = {**compatibility.RELEASES, **releases.RELEASES}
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
            return released_for(self.machine.python, _RELEASES[project])
        tag = "" if self.machine.os == "macos" else f"+{variant}"
        builds = (build for build in (*torch_builds.builds(self.machine.os), *self.guessed) if build.variant == variant)
        return {f"{getattr(build, project)}{tag}" for build in builds if has_wheel(build, self.machine)}

    def size(self, project: str, version: str) -> int | None:
        return None

    def torch_index_error(self, variant: str = "cpu") -> str | None:
        return None
