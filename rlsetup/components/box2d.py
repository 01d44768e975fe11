"""Box2D, for LunarLander, BipedalWalker and CarRacing. Unlike box2d-py, it has wheels, so it needs no compiler."""

from rlsetup.components.base import Component
from rlsetup.components.gymnasium import GYM
from rlsetup.model.probes import Probe
from rlsetup.system.language import N_

_SIMULATES = Probe("box2d.fall", "box2d", (), N_("a body falls"))
_LANDS = Probe("box2d.land", "box2d", (_SIMULATES, GYM), N_("the heuristic lander scores 200"), thorough=True)

COMPONENT = Component(
    "box2d",
    "Box2D",
    packages={"box2d": "Box2D"},
    requirements=("box2d>=2.3.10", "pygame-ce>=2.1.3"),
    probes=(_SIMULATES, _LANDS),
    pythons="<3.14",
)
