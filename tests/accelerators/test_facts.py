"""Adapters, names, visibility, the processor and the toolkit."""

import sys

import pytest

from rlsetup.accelerators import adapters
from rlsetup.accelerators.adapters import Adapter
from rlsetup.accelerators.cuda import driver
from rlsetup.accelerators.cuda import gpus as cards
from rlsetup.accelerators.cuda.driver import Answer, Failure
from rlsetup.environment import host
from tests.lab import cache
from tests.lab.machines import GTX_1080, RTX_3060, machine

NAMES = {
    (2, 1): "GeForce GTX 580, GeForce 820M, Quadro 4000, GeForce GT 610",
    (3, 0): "GeForce GTX 680, GeForce GT 740, GeForce GTX 780M, Quadro K2000, Quadro K600, Tesla K10, GRID K520",
    (3, 5): "GeForce GT 710, GeForce 920M, GeForce GTX 780 Ti, GeForce GTX TITAN Black, Tesla K40m, Quadro K6000",
    (3, 7): "Tesla K80",
    (5, 0): "GeForce GTX 750 Ti, GTX 960M, GeForce 920MX, 940MX, MX130, Quadro K620, Quadro K2200M, Quadro M2000M",
    (5, 2): "GeForce GTX 960, GeForce GTX 965M, GeForce GTX 970M, GeForce GTX TITAN X, Quadro M2000, Tesla M40",
    (6, 0): "Tesla P100-PCIE-16GB, Quadro GP100",
    (6, 1): "GeForce GT 1030, gtx1080ti, TITAN X (Pascal), TITAN Xp, GeForce MX350, Quadro P1000, Tesla P40, P106-100",
    (7, 0): "TITAN V, Tesla V100S-PCIE-32GB",
    (7, 5): "GeForce GTX 1650, RTX 2080 SUPER, TITAN RTX, MX450, Quadro RTX 4000, Quadro RTX 5000, T1000, Tesla T4",
    (8, 0): "NVIDIA A100-SXM4-80GB, NVIDIA A30",
    (8, 6): "GeForce RTX 3060 Laptop GPU, GeForce RTX 2050, MX570, RTX A1000, RTX A4000, NVIDIA A10G",
    (8, 9): "GeForce RTX 4090 D, RTX 3050 A Laptop GPU, RTX 5000 Ada Generation, RTX 4000 SFF Ada, NVIDIA L40S",
    (9, 0): "NVIDIA H100 80GB HBM3, NVIDIA H20, GH200",
    (10, 0): "NVIDIA B200",
    (12, 0): "NVIDIA GeForce RTX 5070 Ti, RTX PRO 6000 Blackwell",
    None: "NVIDIA GeForce RTX 6090, NVIDIA Graphics Device, NVIDIA GPU [10de:2504]",
}
_READ_REGISTRY = r"""
import sys, winreg
sys.path[0] = {checkout!r}
from rlsetup.accelerators import adapters
from rlsetup.system import registry

root, display = r"Software\rlsetup-test-adapters", "{{4d36e968-e325-11ce-bfc1-08002be10318}}"
keys = {{
    rf"Control\Class\{{display}}\0000": dict(DriverDesc="Intel(R) UHD Graphics", DriverVersion="31.0.101.2111"),
    rf"Control\Class\{{display}}\0001": dict(DriverDesc="NVIDIA GeForce RTX 3060", DriverVersion="32.0.15.8157"),
    rf"Control\Class\{{display}}\0002": dict(DriverDesc="Microsoft Basic Display Adapter"),
    rf"Control\Class\{{display}}\0003": dict(DriverDesc="NVIDIA GeForce GTX 960", DriverVersion="27.21.14.5671"),
    r"Enum\PCI\VEN_10DE&DEV_2504\a": dict(ClassGUID=display, Driver=display + r"\0001"),
    r"Enum\PCI\VEN_10DE&DEV_2F04\a": dict(CompatibleIDs=r"PCI\CC_0300", Driver=display + r"\0002"),
    r"Enum\PCI\VEN_10DE&DEV_228E\a": dict(CompatibleIDs=r"PCI\CC_0403"),
    r"Enum\PCI\VEN_10DE&DEV_1401\sold": dict(ClassGUID=display, Driver=display + r"\0003"),
}}

def delete(path):
    for name in registry.subkeys(path, "HKEY_CURRENT_USER"):
        delete(rf"{{path}}\{{name}}")
    winreg.DeleteKey(winreg.HKEY_CURRENT_USER, path)

# A private copy of the layout, which needs no administrator and which no other program reads.
winreg.HKEY_LOCAL_MACHINE = winreg.HKEY_CURRENT_USER
adapters._is_plugged_in(r"PCI\VEN_10DE&DEV_2504\a")
adapters._is_plugged_in = lambda instance: not instance.endswith("sold")
try:
    for path, values in keys.items():
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, rf"{{root}}\{{path}}") as key:
            for name, value in values.items():
                winreg.SetValueEx(key, name, 0, winreg.REG_SZ, value)
    for adapter in adapters.in_registry(root):
        print(adapter.name, adapter.driver if adapter.present else "absent")
finally:
    delete(root)
"""


@pytest.mark.parametrize(("capability", "names"), NAMES.items())
def test_a_name_tells_the_capability(capability, names):
    assert {name: cards.capability_of(name) for name in names.split(", ")} == dict.fromkeys(
        names.split(", "), capability
    )


def test_the_registry_lists_cards_with_and_without_a_driver_and_marks_removed_ones(windows):
    result = windows.run(windows.tool_python(), "-c", _READ_REGISTRY.format(checkout=windows.path(cache.CHECKOUT)))
    assert result.succeeded().out.splitlines() == [
        "Intel(R) UHD Graphics None",
        "NVIDIA GeForce RTX 3060 581.57",
        "NVIDIA GeForce GTX 960 absent",
        "NVIDIA GPU [10de:2f04] None",
    ]


def test_the_pci_list(tmp_path):
    devices = [("030000", "8086", "9a49"), ("030200", "10de", "2504"), ("040300", "10de", "228e")]
    files = {"usr/share/misc/pci.ids": "10de  NVIDIA\n\t2504  GA106 [GeForce RTX 3060]\n10df  Other\n\t9a49  Fibre\n"}
    for slot, values in enumerate(devices):
        for name, value in zip(("class", "vendor", "device"), values, strict=True):
            files[f"sys/bus/pci/devices/{slot}/{name}"] = f"0x{value}\n"
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert list(adapters.on_pci_bus(tmp_path)) == [
        Adapter("Intel", "Intel GPU [8086:9a49]", device_id="9a49"),
        Adapter("NVIDIA", "NVIDIA GeForce RTX 3060", device_id="2504"),
    ]


@pytest.mark.parametrize(
    ("os", "answer", "listed", "state", "gpus"),
    [
        ("windows", None, [], "no-gpu", ()),
        ("linux", Answer("550.54", ()), [], "no-gpu", ()),
        ("windows", Failure("hung"), [], "failed", ()),
        ("windows", None, [None], "no-driver", (RTX_3060,)),
        ("windows", None, ["552.22"], "ok", (RTX_3060,)),
        ("linux", None, ["550.54"], "failed", (RTX_3060,)),
        ("windows", Failure("hung"), ["552.22"], "failed", (RTX_3060,)),
        ("windows", Answer("552.22", ()), ["552.22"], "failed", (RTX_3060,)),
        ("windows", Answer("552.22", (GTX_1080,)), ["552.22"], "ok", (GTX_1080,)),
    ],
)
def test_the_drivers_answer_is_weighed_against_the_adapters(os, answer, listed, state, gpus):
    found = [Adapter("AMD", "Radeon 680M"), *(Adapter("NVIDIA", RTX_3060.name, version) for version in listed)]
    result = driver.with_gpus(machine(os=os), answer, found)
    assert (result.driver_state, result.gpus, result.other_gpus) == (state, gpus, ("Radeon 680M",))


@pytest.mark.parametrize(
    ("setting", "order", "visible"),
    [
        ("", None, [False, False]),
        ("-1", None, [False, False]),
        ("1, 0", None, [True, True]),
        ("0", None, [False, True]),
        ("0", "PCI_BUS_ID", [True, False]),
        ("1,7,0", "PCI_BUS_ID", [False, True]),
        ("GPU-b", None, [False, True]),
        ("MIG-1234", None, [True, True]),
    ],
)
def test_cuda_visible_devices(setting, order, visible):
    variables = {"CUDA_VISIBLE_DEVICES": setting, "CUDA_DEVICE_ORDER": order}
    assert [gpu.visible for gpu in cards.marked([GTX_1080, RTX_3060], ["GPU-a1", "GPU-b2"], variables)] == visible


@pytest.mark.skipif(sys.platform == "win32", reason="Windows is asked through its API")
@pytest.mark.parametrize(
    ("cpuinfo", "avx"), [("flags\t: sse4_2 avx avx2", True), ("flags\t: sse4_2", False), ("Features\t: fp", None)]
)
def test_avx(tmp_path, cpuinfo, avx):
    (tmp_path / "cpuinfo").write_text(f"processor\t: 0\n{cpuinfo}\n")
    assert host.has_avx(tmp_path / "cpuinfo") is avx


def test_the_toolkit_is_told_by_nvcc_else_by_its_folder(linux, monkeypatch):
    home = linux.folder / "v12.4"
    (home / "bin").mkdir(parents=True)
    monkeypatch.setenv("PATH", str(linux.folder))
    monkeypatch.delenv("CUDA_HOME", raising=False)
    monkeypatch.delenv("CUDA_PATH", raising=False)
    assert driver.toolkit_version() is None
    monkeypatch.setenv("CUDA_PATH", str(home))
    assert driver.toolkit_version() == "12.4"
    (home / "bin/nvcc").write_text("#!/bin/sh\necho 'Cuda compilation tools, release 11.8, V11.8.89'\n")
    (home / "bin/nvcc").chmod(0o755)
    assert driver.toolkit_version() == "11.8"
