"""Every component, in the order of the doctor's screen, and the lists that follow from them."""

from __future__ import annotations

from collections.abc import Iterable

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
OVERRIDES = tuple(line for component in COMPONENTS.values() for line in component.overrides)


def named(names: Iterable[str]) -> list[Component]:
    """A stored spec may name components that only a newer rlsetup knows."""
    return [COMPONENTS[name] for name in names if name in COMPONENTS]


def providers() -> dict[str, str]:
    return imports.PROVIDERS | MODULES
