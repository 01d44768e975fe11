"""Gymnasium, or the old gym where that is all there is, and their probes."""

from rlsetup.components.mujoco import BACKEND_VARIABLES, FALL, NUMPY, OFF_SCREEN
from rlsetup.environment.variables import READ_AT_START
from rlsetup.model.probes import Probe

GYM = Probe("tasks.load", "gymnasium", (NUMPY,), suspects=READ_AT_START)
TASK = Probe("tasks.step", "gymnasium", (GYM, FALL), suspects=("PYTHONWARNINGS",))
TASK_FRAME = Probe("tasks.render", "gymnasium", (TASK, OFF_SCREEN), suspects=BACKEND_VARIABLES)
