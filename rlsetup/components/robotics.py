"""Gymnasium-Robotics: Fetch, the Shadow hand, mazes and the kitchen."""

from rlsetup.components.base import Component
from rlsetup.components.gymnasium import TASK
from rlsetup.model.probes import Probe
from rlsetup.system.language import N_

_REACHES = Probe("robotics.reach", "gymnasium-robotics", (TASK,), N_("a controller solves FetchReach"))

COMPONENT = Component(
    "robotics",
    "Robotics",
    packages={"gymnasium-robotics": "gymnasium_robotics"},
    requirements=("gymnasium-robotics>=1.3",),
    probes=(_REACHES,),
    # From 3.12 on, MuJoCo's enums no longer equal NumPy's integers, and Fetch fails an assertion. Seen with 1.4.2.
    limits=("mujoco<3.12",),
)
