"""What a plan says of each bridge. Their code is in `bridges/`, and runs in the target."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from rlsetup.components.mujoco import releases
from rlsetup.model.machine import Machine
from rlsetup.system.language import N_


@dataclass(frozen=True)
class Bridge:
    wanted: str
    used: str
    reason: str
    changes_results: bool = False


BRIDGES = {
    "mujoco-tasks": Bridge(
        "mujoco-py",
        "mujoco",
        N_("gym's own code and models for the -v2 and -v3 tasks run on the maintained MuJoCo."),
        changes_results=True,
    ),
    "atari-py": Bridge("atari_py", "ale-py", N_("Its interface runs on its successor."), changes_results=True),
    "atari-tasks": Bridge("Atari", "ale-py", N_("Its games are registered, as the releases without games did it.")),
    "renumbered": Bridge("", "", N_("The installed release has this task under another number."), changes_results=True),
    "renderer": Bridge("MUJOCO_GL=egl, osmesa", "MUJOCO_GL=glfw", N_("Windows has only this renderer.")),
    "spawn": Bridge("fork", "spawn", N_("Windows can't fork, so workers start afresh."), changes_results=True),
    "console": Bridge(
        "errors=strict",
        "errors=backslashreplace",
        N_("`print` escapes what a pipe's code page lacks, and doesn't fail."),
    ),
    "any-path": Bridge(
        "folder/file", "file", N_("The simulator opens no path outside ASCII, so each file is opened from its folder.")
    ),
}


def for_paths(places: Iterable[Path], versions: Mapping[str, object], machine: Machine) -> list[str]:
    """The bridges that depend on where the environment and the project are."""
    is_old_mujoco = "mujoco" in versions and not releases.mujoco_opens_any_path(str(versions["mujoco"]))
    is_at_risk = machine.os == "windows" and not all(str(place).isascii() for place in places)
    return ["any-path"] if is_at_risk and (is_old_mujoco or "ale-py" in versions) else []
