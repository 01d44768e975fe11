"""TorchRL, and its probes."""

from rlsetup.components.torch import CPU, NUMPY_BRIDGE
from rlsetup.environment.variables import READ_AT_START
from rlsetup.model.probes import Probe

TORCHRL = Probe("rl.load", "torchrl", (CPU,), suspects=READ_AT_START)
ROLLOUT = Probe("rl.rollout", "torchrl", (TORCHRL,))
TASK_ROLLOUT = Probe("rl.task_rollout", "torchrl", (ROLLOUT, NUMPY_BRIDGE))
EXTENSION = Probe("rl.extension", "torchrl", (TORCHRL, NUMPY_BRIDGE))
