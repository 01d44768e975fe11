"""The environment variables that matter to the stack."""

from __future__ import annotations

from rlsetup.system.language import N_

# The interpreter or the system's loader reads these, so a start-up hook comes too late to change them.
READ_AT_START = ("PYTHONHOME", "PYTHONPATH", "PYTHONWARNINGS", "LD_PRELOAD", "LD_LIBRARY_PATH")

MATHS = ("MKL_THREADING_LAYER", "OPENBLAS_CORETYPE", "NPY_DISABLE_CPU_FEATURES", "OMP_NUM_THREADS")


_INSTALLS_ELSEWHERE = N_("It sends what pip installs to another folder than this environment.")
HARMFUL = {
    "KMP_DUPLICATE_LIB_OK": N_("It hides a clash of two OpenMP runtimes, which can then crash or give wrong numbers."),
    "CUDA_LAUNCH_BLOCKING": N_("It is meant for debugging, and slows down everything on the GPU."),
    "CUDA_FORCE_PTX_JIT": N_("It makes CUDA ignore the kernels that PyTorch brings."),
    "PYTHONHOME": N_("It gives every Python the standard library of one installation."),
    "PIP_TARGET": _INSTALLS_ELSEWHERE,
    "PIP_PREFIX": _INSTALLS_ELSEWHERE,
    "PIP_USER": _INSTALLS_ELSEWHERE,
}
"""These do harm even while every probe passes."""

CERTIFICATES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT")
DRIVER_OVERRIDES = ("LIBGL_DRIVERS_PATH", "MESA_GL_VERSION_OVERRIDE")
_OTHERS = ("DISPLAY", "WAYLAND_DISPLAY", "CUDA_VISIBLE_DEVICES")

WATCHED = (*HARMFUL, *CERTIFICATES, *DRIVER_OVERRIDES, *_OTHERS)
"""The doctor reads these, and every probe's suspects."""
