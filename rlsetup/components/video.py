"""What Gymnasium's RecordVideo writes with, and what its classic-control tasks draw with."""

from rlsetup.components.base import Component
from rlsetup.components.gymnasium import GYM
from rlsetup.components.mujoco import NUMPY
from rlsetup.model.probes import Probe
from rlsetup.system.language import N_

_LOADS = Probe("video.load", "moviepy", (NUMPY,), N_("moviepy loads"))
_RECORDS = Probe(
    "video.record", "moviepy", (_LOADS, GYM), N_("RecordVideo writes every frame of CartPole"), thorough=True
)

COMPONENT = Component(
    "video",
    N_("Video"),
    packages={"moviepy": "moviepy"},
    # moviepy limits pillow, and a solver would keep the newest pillow by going back to moviepy 0.2.
    requirements=("moviepy>=2", "pygame-ce>=2.1.3"),
    probes=(_LOADS, _RECORDS),
)
