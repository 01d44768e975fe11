"""Tianshou, without its extras: those pin a MuJoCo, an ale-py and a Box2D that no longer install."""

from rlsetup.components.base import Component
from rlsetup.components.torch import CPU, NUMPY_BRIDGE
from rlsetup.model.probes import Probe
from rlsetup.system.language import N_

_BUFFERS = Probe("tianshou.buffer", "tianshou", (CPU, NUMPY_BRIDGE), N_("its replay buffer loads"))
# The first update compiles its numba code.
_UPDATES = Probe("tianshou.update", "tianshou", (_BUFFERS,), N_("DQN collects and updates"), slowness=5, thorough=True)

COMPONENT = Component(
    "tianshou",
    "Tianshou",
    packages={"tianshou": "tianshou"},
    requirements=("tianshou>=2",),
    probes=(_BUFFERS, _UPDATES),
    pythons=">=3.11",
)
