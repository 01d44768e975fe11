"""PettingZoo, and the particle tasks, which have moved out of it into mpe2."""

from rlsetup.components.base import Component
from rlsetup.components.mujoco import NUMPY
from rlsetup.model.probes import Probe
from rlsetup.system.language import N_

_LOADS = Probe("pettingzoo.load", "pettingzoo", (NUMPY,), N_("its wrappers load"))
_PASSES = Probe(
    "pettingzoo.api", "pettingzoo", (_LOADS,), N_("simple_spread passes its parallel API test"), thorough=True
)

COMPONENT = Component(
    "pettingzoo",
    "PettingZoo",
    packages={"pettingzoo": "pettingzoo", "mpe2": "mpe2"},
    requirements=("pettingzoo>=1.24", "mpe2", "pygame-ce>=2.1.3"),
    probes=(_LOADS, _PASSES),
)
