"""Every GPU generation, driver, Python and system, against an oracle that shares only the raw table."""

import itertools
import json

import pytest

from rlsetup.accelerators import torch_builds
from rlsetup.model.machine import Gpu
from rlsetup.planning import planner
from tests.lab.machines import machine

CAPABILITIES = [30, 35, 37, 50, 52, 60, 61, 70, 75, 80, 86, 89, 90, 100, 103, 120]
PYTHONS = [f"3.{minor}" for minor in range(8, 15)]
# Either side of every threshold, and the ends of the range.
DRIVERS = {
    "windows": ["450.12", "452.38", "452.39", "472.12", "528.32", "528.33", "566.36", "570.65", "577.00", "580.88"],
    "linux": ["450.51.06", "450.80.02", "470.256.02", "525.60.12", "525.60.13", "565.77", "570.26", "580.65.06"],
}
LATER_DRIVERS = ["595.71", "610.47"]
FLOORS = {
    "windows": {10: (441, 22), 11: (452, 39), 12: (528, 33), 13: (580,)},
    "linux": {10: (440, 33), 11: (450, 80, 2), 12: (525, 60, 13), 13: (580,)},
}
# torchrl: (tensordict, the torch series that its extension links to, first and last minor version of Python)
TORCHRL = {
    "0.1.1": ("0.1.2", "2.0", 7, 10),
    "0.2.1": ("0.2.1", "2.1", 8, 11),
    "0.3.1": ("0.3.1", "2.2 2.3", 8, 11),
    "0.4.0": ("0.4.0", "2.3", 8, 11),
    "0.5.0": ("0.5.0", "2.4", 8, 12),
    "0.6.0": ("0.6.1", "2.5", 9, 12),
    "0.7.2": ("0.7.2", "2.6", 9, 13),
    "0.8.1": ("0.8.3", "2.7", 9, 13),
    "0.10.1": ("0.10.0", "2.8 2.9", 9, 13),
    "0.11.0": ("0.11.0", "2.8 2.9", 10, 14),
    "0.12.0": ("0.12.4", "2.10", 10, 14),
    "0.13.3": ("0.13.0", "2.11 2.12", 10, 14),
    "0.15.0": ("0.15.7", "2.14 2.15 2.16", 10, 14),
}
MUJOCO_WHEELS = {8: ("2.2.2", "3.2.3"), 9: ("2.2.2", "3.3.7"), 10: ("2.2.2", "3.17.0"), 11: ("2.3.1", "4.2.0")}
MUJOCO_WHEELS |= {12: ("3.0.0", "4.2.0"), 13: ("3.2.6", "4.2.0"), 14: ("3.8.0", "4.2.0")}
ROWS = json.loads(torch_builds.PATH.read_bytes())["builds"]


def numbers(text):
    return tuple(map(int, text.split(".")))


def runs_on_gpu(row, capability, driver):
    kernel = any(sm // 10 == capability // 10 and sm <= capability for sm in row["sm"])
    known = driver >= (570,) if capability >= 100 else driver < (525,) if capability < 50 else True
    return kernel and known and driver >= FLOORS[row["os"]][numbers(row["cuda"])[0]]


def links(torchrl, torch, minor):
    _tensordict, linked, first, last = TORCHRL[torchrl]
    return torch.rpartition(".")[0] in linked.split() and first <= minor <= last


def installable(os, python):
    """The builds that have a wheel, are not known to be bad, and have a TorchRL whose extension loads."""
    rows = [row for row in ROWS if row["os"] == os and python in row["python"]]
    rows = [row for row in rows if (os, row["torch"]) != ("windows", "2.4.0")]
    return [row for row in rows if any(links(torchrl, row["torch"], numbers(python)[1]) for torchrl in TORCHRL)]


def check_partners(plan, row, minor):
    torchrl = plan.packages["torchrl"]
    assert links(torchrl, row["torch"], minor)
    assert plan.packages["tensordict"] == TORCHRL[torchrl][0]
    gymnasium = numbers(plan.packages["gymnasium"])
    assert gymnasium < (1, 0) if numbers(torchrl) < (0, 8) else gymnasium >= (1, 1)
    assert minor >= 10 or gymnasium <= (1, 1, 1)
    oldest, newest = map(numbers, MUJOCO_WHEELS[minor])
    assert oldest <= numbers(plan.packages["mujoco"]) <= newest
    assert ("numpy<2" in plan.requirements) == (not row["numpy2"])


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("os", ["windows", "linux"])
@pytest.mark.slow
def test_every_plan_runs_is_the_newest_and_uses_the_gpu_if_any_build_can(os, python):
    rows = installable(os, python)
    for capability, driver in itertools.product(CAPABILITIES, DRIVERS[os] + LATER_DRIVERS):
        gpu = Gpu("GPU", divmod(capability, 10))
        plan = planner.plan(machine(gpu, driver=driver, python=python, os=os))
        on_gpu = [row for row in rows if runs_on_gpu(row, capability, numbers(driver))]
        allowed = {f"{row['torch']}+{row['variant']}": row for row in on_gpu or [r for r in rows if not r["cuda"]]}
        assert plan.packages["torch"] in allowed, (gpu, driver)
        row = allowed[plan.packages["torch"]]
        releases = {numbers(other["torch"]) for other in allowed.values()}
        best = (2, 3, 1) if on_gpu and capability == 37 and (2, 3, 1) in releases else max(releases)
        assert (numbers(row["torch"]), plan.variant) == (best, row["variant"]), (gpu, driver)
        assert plan.cpu_beside_gpu == (not on_gpu)
        assert not plan.unconfirmed
        check_partners(plan, row, numbers(python)[1])
