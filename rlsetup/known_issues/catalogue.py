"""Every kind of failure, by group and by id."""

from __future__ import annotations

from rlsetup.known_issues import (
    crashes,
    custom_envs,
    damage,
    dlls,
    downloads,
    environment,
    gpu,
    gym,
    imports,
    installing,
    networks,
    physics,
    processes,
    rendering,
    shells,
    silent,
    tensors,
    training,
    versions,
)
from rlsetup.known_issues.model import KnownIssue

GROUPS: dict[str, tuple[KnownIssue, ...]] = {
    "Python and its environment": (*imports.KINDS, *shells.KINDS, *environment.KINDS),
    "Installing": (*downloads.KINDS, *installing.KINDS),
    "GPU and driver": gpu.KINDS,
    "DLLs, crashes and damaged files": (*dlls.KINDS, *crashes.KINDS, *damage.KINDS),
    "Versions that don't fit together": versions.KINDS,
    "MuJoCo and rendering": (*physics.KINDS, *rendering.KINDS),
    "Gym and Gymnasium": (*gym.KINDS, *custom_envs.KINDS),
    "Training code": (*training.KINDS, *tensors.KINDS, *networks.KINDS),
    "Workers, memory and tools": processes.KINDS,
    "Silent bugs and harmless warnings": silent.KINDS,
}
KINDS: tuple[KnownIssue, ...] = tuple(kind for group in GROUPS.values() for kind in group)

_BY_ID = {kind.id: kind for kind in KINDS}


def get(id: str) -> KnownIssue:
    """The kind with this id; raises KeyError if there is none."""
    return _BY_ID[id]
