"""The small questions that the doctor asks too."""

import pytest

from rlsetup.accelerators.cuda import fit
from rlsetup.components.mujoco import releases
from rlsetup.components.torch import builds
from rlsetup.components.torchrl import compatibility


@pytest.mark.parametrize(
    ("sm", "capability", "runs"),
    [
        (["sm_86"], (8, 9), True),
        ([60], (6, 1), True),
        (["sm_100"], (10, 3), True),
        (["sm_37"], (3, 5), False),
        (["sm_90", "compute_90"], (12, 0), False),
        (["sm_100a"], (10, 3), False),
        (["sm_86"], (8, 7), False),
        (["sm_87"], (8, 9), False),
    ],
)
def test_kernels_serve_their_major_version_from_their_minor_on(sm, capability, runs):
    assert fit.serves(sm, capability) == runs


def test_a_driver_limits_only_the_major_version_of_cuda():
    assert fit.cuda_supported("windows", "591.49") == "13.1"
    assert fit.can_load("windows", "591.49", "13.2")
    assert not fit.can_load("windows", "577.00", "13.0")
    assert not fit.can_load("linux", "620.10", "14.0")
    assert (fit.driver_needed("windows", "12.8"), fit.driver_needed("linux", "12.8")) == ("528.33", "525.60.13")


@pytest.mark.parametrize(
    ("question", "arguments", "answer"),
    [
        (compatibility.extension_loads, ("0.11.0", "2.9.1+cu126"), True),
        (compatibility.extension_loads, ("0.11.1", "2.9.1"), False),
        (compatibility.extension_loads, ("0.15.0", "2.13.0+cpu"), False),
        (compatibility.extension_loads, ("0.15.0", "2.17.0.dev20270101"), None),
        (compatibility.torchrl_accepts_torch, ("0.15.0", "2.13.0"), True),
        (compatibility.torchrl_accepts_torch, ("0.15.0", "2.10.0"), False),
        (compatibility.torchrl_accepts_torch, ("0.1.1", "2.1.0"), False),
        (compatibility.torchrl_accepts_tensordict, ("0.0.4", "0.0.3"), False),
        (compatibility.torchrl_accepts_tensordict, ("0.7.2", "0.15.7"), False),
        (compatibility.torchrl_accepts_tensordict, ("0.15.0", "0.15.1"), False),
        (compatibility.torchrl_accepts_tensordict, ("0.12.0", "0.12.1"), True),
        (compatibility.torchrl_accepts_gymnasium, ("0.7.2", "1.1.1"), False),
        (compatibility.torchrl_accepts_gymnasium, ("0.15.0", "1.0.0"), False),
        (compatibility.torchrl_accepts_gymnasium, ("0.15.0", "0.29.1"), True),
        (releases.viewer_works, ("1.3.0", "3.11.0"), False),
        (builds.companion_fits, ("torchvision", "0.29.1", "2.16.0"), True),
        (builds.companion_fits, ("torchvision", "0.24.0", "2.9.1"), False),
        (builds.companion_fits, ("torchvision", "0.30.0", "2.17.0"), None),
        (builds.known_bad, ("linux", "2.4.0"), None),
    ],
)
def test_pairs(question, arguments, answer):
    assert question(*arguments) is answer
