"""MuJoCo's engine and its rendering, NumPy beneath them, and their probes."""

from rlsetup.environment.variables import MATHS, READ_AT_START
from rlsetup.model.probes import Probe

BACKEND_VARIABLES = ("MUJOCO_GL", "PYOPENGL_PLATFORM")
_OF_GLFW = ("PYGLFW_LIBRARY", "PYGLFW_LIBRARY_VARIANT")
_OF_RENDERING = (*BACKEND_VARIABLES, *_OF_GLFW, "MUJOCO_EGL_DEVICE_ID", "LD_PRELOAD", "LD_LIBRARY_PATH")

NUMPY = Probe("physics.arrays", "numpy", suspects=(*READ_AT_START, *MATHS))
MUJOCO = Probe("physics.load", "mujoco", (NUMPY,), suspects=(*BACKEND_VARIABLES, *_OF_GLFW, *READ_AT_START))
FALL = Probe("physics.fall", "mujoco", (MUJOCO,))
GLFW = Probe("rendering.toolkit", "glfw", suspects=(*_OF_GLFW, *READ_AT_START))
OFF_SCREEN = Probe("rendering.off_screen", "mujoco", (FALL,), suspects=_OF_RENDERING, needs_hardware=True)
WINDOW = Probe("rendering.window", "mujoco", needs_hardware=True)
