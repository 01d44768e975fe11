"""Every component, in the order of the doctor's screen, and the lists that follow from them."""

from __future__ import annotations

import functools
from collections.abc import Iterable

from packaging.requirements import Requirement

from rlsetup.components import (
    atari,
    box2d,
    dm_control,
    imports,
    jupyter,
    outputs,
    pettingzoo,
    robotics,
    sb3,
    tianshou,
    torchvision,
    video,
)
from rlsetup.components.base import Component
from rlsetup.components.gymnasium.component import GYMNASIUM_COMPONENT
from rlsetup.components.mujoco.component import MUJOCO_COMPONENT
from rlsetup.components.mujoco.rendering import RENDERING_COMPONENT
from rlsetup.components.torch.component import TORCH_COMPONENT
from rlsetup.components.torchrl.component import TORCHRL_COMPONENT
from rlsetup.environment import needs
from rlsetup.model.spec import EnvironmentSpec

_DEFAULT = (
    TORCH_COMPONENT,
    TORCHRL_COMPONENT,
    MUJOCO_COMPONENT,
    GYMNASIUM_COMPONENT,
    RENDERING_COMPONENT,
    outputs.COMPONENT,
)
ADD_ONS = (
    sb3.COMPONENT,
    tianshou.COMPONENT,
    atari.COMPONENT,
    box2d.COMPONENT,
    dm_control.COMPONENT,
    robotics.COMPONENT,
    pettingzoo.COMPONENT,
    torchvision.COMPONENT,
    video.COMPONENT,
    jupyter.COMPONENT,
)

COMPONENTS = {component.name: component for component in (*_DEFAULT, *ADD_ONS)}
OWNERS = {package: component for component in COMPONENTS.values() for package in component.packages}
"""The component of each distribution."""
MODULES = {module: package for package, owner in OWNERS.items() if (module := owner.packages[package])}
"""The distribution of each import name."""
PLANNED = tuple(package for package, owner in OWNERS.items() if owner.planned)
PROBES = tuple(probe for component in COMPONENTS.values() for probe in component.probes)
_OVERRIDES = tuple(line for component in COMPONENTS.values() for line in component.overrides)


def named(names: Iterable[str]) -> list[Component]:
    """A stored spec may name components that only a newer rlsetup knows."""
    return [COMPONENTS[name] for name in names if name in COMPONENTS]


@functools.cache
def providers() -> dict[str, str]:
    return imports.PROVIDERS | MODULES


@functools.cache
def distributions() -> frozenset[str]:
    """Every name that is known to mean the same package to conda, a README and a package index."""
    return frozenset(
        {*OWNERS, *(needs.project(Requirement(line)) for line in providers().values()), "pygame", "protobuf"}
    )


def overrides_for(spec: EnvironmentSpec | None) -> tuple[str, ...]:
    return (*_OVERRIDES, *(spec.project.overrides if spec and spec.project else ()))
