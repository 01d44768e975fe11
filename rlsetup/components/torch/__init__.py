"""PyTorch, and its probes."""

from rlsetup.environment.variables import MATHS, READ_AT_START
from rlsetup.model.probes import Probe

_OWN = ("TORCH_LOGS", "ATEN_CPU_CAPABILITY", "PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_ALLOC_CONF")

TORCH = Probe("pytorch.load", "torch", suspects=(*READ_AT_START, *MATHS, *_OWN))
# A first kernel loads large libraries, with no sign of progress.
CPU = Probe("pytorch.cpu", "torch", (TORCH,), suspects=(*MATHS, *_OWN), slowness=2)
GPU = Probe(
    "pytorch.gpu",
    "torch",
    (CPU,),
    suspects=("LD_LIBRARY_PATH", *_OWN, "HSA_OVERRIDE_GFX_VERSION"),
    slowness=5,
    needs_hardware=True,
)
NUMPY_BRIDGE = Probe("pytorch.numpy_bridge", "torch", (TORCH,))
