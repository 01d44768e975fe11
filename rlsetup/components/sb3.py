"""Stable-Baselines3. Its metadata says which torch and Gymnasium each release takes, so uv finds the one that fits."""

from rlsetup.components.base import Component
from rlsetup.components.torch import CPU, NUMPY_BRIDGE
from rlsetup.model.probes import Probe
from rlsetup.system.language import N_

_STEPS = Probe("sb3.step", "stable-baselines3", (CPU, NUMPY_BRIDGE), N_("its vector environment steps"))
_LEARNS = Probe(
    "sb3.learn",
    "stable-baselines3",
    (_STEPS,),
    N_("PPO learns with two worker processes, saves and loads"),
    slowness=5,
    thorough=True,
)

COMPONENT = Component(
    "sb3",
    "SB3",
    packages={"stable-baselines3": "stable_baselines3"},
    requirements=("stable-baselines3>=2",),  # Earlier releases are for gym 0.21.
    probes=(_STEPS, _LEARNS),
)
