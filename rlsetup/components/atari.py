"""The Atari games. ale-py brings the ROMs, so AutoROM isn't needed."""

from rlsetup.components.base import Component
from rlsetup.components.gymnasium import GYM
from rlsetup.components.mujoco import NUMPY
from rlsetup.model.probes import Probe
from rlsetup.system.language import N_

_EMULATES = Probe("atari.emulator", "ale-py", (NUMPY,), N_("its emulator starts"))
_PLAYS = Probe("atari.pong", "ale-py", (_EMULATES, GYM), N_("Pong's frames pass AtariPreprocessing"), thorough=True)

COMPONENT = Component(
    "atari",
    "Atari",
    packages={"ale-py": "ale_py"},
    # The ROMs come with 0.9 and later. Gymnasium's and SB3's wrappers resize frames with OpenCV.
    requirements=("ale-py>=0.9", "opencv-python>=4.8"),
    probes=(_EMULATES, _PLAYS),
)
