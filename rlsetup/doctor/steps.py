"""The probes that the doctor runs, and what each needs to have passed. Each value names a function in `checks/`."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from enum import Enum


class Step(Enum):
    TORCH = "pytorch.load"
    CPU = "pytorch.cpu"
    GPU = "pytorch.gpu"
    NUMPY_BRIDGE = "pytorch.numpy_bridge"
    TORCHVISION = "pytorch.vision"
    TORCHRL = "rl.load"
    ROLLOUT = "rl.rollout"
    TASK_ROLLOUT = "rl.task_rollout"
    EXTENSION = "rl.extension"
    NUMPY = "physics.arrays"
    MUJOCO = "physics.load"
    FALL = "physics.fall"
    GYM = "tasks.load"
    TASK = "tasks.step"
    TASK_FRAME = "tasks.render"
    GLFW = "rendering.toolkit"
    OFF_SCREEN = "rendering.off_screen"
    WINDOW = "rendering.window"
    LOG = "outputs.log"
    PLOT = "outputs.plot"
    FILM = "outputs.film"
    SETTINGS = "outputs.settings"


NEEDS: Mapping[Step, tuple[Step, ...]] = {
    Step.CPU: (Step.TORCH,),
    Step.GPU: (Step.CPU,),
    Step.NUMPY_BRIDGE: (Step.TORCH,),
    Step.TORCHVISION: (Step.CPU,),
    Step.TORCHRL: (Step.CPU,),
    Step.ROLLOUT: (Step.TORCHRL,),
    Step.TASK_ROLLOUT: (Step.ROLLOUT, Step.NUMPY_BRIDGE),
    Step.EXTENSION: (Step.TORCHRL, Step.NUMPY_BRIDGE),
    Step.MUJOCO: (Step.NUMPY,),
    Step.FALL: (Step.MUJOCO,),
    Step.GYM: (Step.NUMPY,),
    Step.TASK: (Step.GYM, Step.FALL),
    Step.OFF_SCREEN: (Step.FALL,),
    Step.TASK_FRAME: (Step.TASK, Step.OFF_SCREEN),
    Step.LOG: (Step.NUMPY_BRIDGE,),
    Step.PLOT: (Step.NUMPY,),
}

SUBJECTS: Mapping[Step, str] = {
    **dict.fromkeys((Step.TORCH, Step.CPU, Step.GPU, Step.NUMPY_BRIDGE), "torch"),
    **dict.fromkeys((Step.TORCHRL, Step.ROLLOUT, Step.TASK_ROLLOUT, Step.EXTENSION), "torchrl"),
    **dict.fromkeys((Step.MUJOCO, Step.FALL, Step.OFF_SCREEN, Step.WINDOW), "mujoco"),
    **dict.fromkeys((Step.GYM, Step.TASK, Step.TASK_FRAME), "gymnasium"),
    Step.TORCHVISION: "torchvision",
    Step.NUMPY: "numpy",
    Step.GLFW: "glfw",
    Step.LOG: "tensorboard",
    Step.PLOT: "matplotlib",
    Step.FILM: "pillow",
    Step.SETTINGS: "pyyaml",
}
"""The package that each step tests."""

SLOWNESS: Mapping[Step, int] = {Step.CPU: 2, Step.GPU: 5, Step.PLOT: 5}
"""With no sign of progress, a first kernel loads large libraries, and matplotlib's first import reads every font."""

OUTPUTS = (Step.LOG, Step.PLOT, Step.FILM, Step.SETTINGS)
"""These are tried only where their package is installed."""

# Each chain is one child process, and the two run side by side. Importing torch takes most of the doctor's time, so it
# happens once. GPU comes late because a failed kernel spoils the process for CUDA.
LEARNING = (
    *(Step.TORCH, Step.CPU, Step.NUMPY_BRIDGE, Step.TORCHRL, Step.ROLLOUT, Step.TASK_ROLLOUT),
    *(Step.EXTENSION, Step.TORCHVISION, Step.GPU, Step.LOG),
)
SIMULATION = (
    *(Step.NUMPY, Step.MUJOCO, Step.FALL, Step.GLFW, Step.GYM, Step.TASK, Step.OFF_SCREEN, Step.TASK_FRAME),
    *(Step.FILM, Step.PLOT, Step.SETTINGS),
)


def worth_trying(chain: Sequence[Step], installed: Container[str]) -> list[Step]:
    return [step for step in chain if step not in OUTPUTS or SUBJECTS[step] in installed]


def leading_to(step: Step) -> list[Step]:
    """This step, after all that it needs."""
    return list(dict.fromkeys([*(earlier for need in NEEDS.get(step, ()) for earlier in leading_to(need)), step]))
