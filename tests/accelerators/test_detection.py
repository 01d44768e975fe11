"""The real detection, against a compiled stand-in driver, on Linux and on Windows Python."""

import shutil

import pytest

from tests.lab import cache, driver

pytestmark = pytest.mark.skipif(bool(shutil.which("nvidia-smi")), reason="the real driver would answer too")

_DETECT = """
import json, sys
sys.path[0] = {checkout!r}
from rlsetup.accelerators import adapters, detection, machine_files
from rlsetup.accelerators.cuda import driver
driver.DEADLINE_SECONDS = {deadline}
adapters.find = tuple  # Whatever cards this computer really has are not the subject.
print(json.dumps(machine_files.to_json(detection.detect(None))))
"""


def detect(host, deadline=120, **options):
    code = _DETECT.format(checkout=host.path(cache.CHECKOUT), deadline=deadline)
    return host.run(host.tool_python(), "-c", code, **options).succeeded().json


def cards(machine):
    return [(gpu["name"], gpu["compute_capability"]) for gpu in machine["gpus"]]


def test_nvml_reports_every_gpu_and_the_drivers_cuda(host):
    driver.install(host, [driver.GTX_1080, driver.RTX_3060], "581.57", smi="absent", cuda=13000)
    machine = detect(host)
    assert (machine["os"], machine["arch"], machine["avx"]) == (host.name, "x86_64", True)
    assert (machine["driver_state"], machine["driver"], machine["driver_cuda"]) == ("ok", "581.57", "13.0")
    assert cards(machine) == [driver.GTX_1080, driver.RTX_3060]


@pytest.mark.parametrize("nvml", ["absent", "fails", "crashes"])
def test_nvidia_smi_answers_when_nvml_does_not(host, nvml):
    driver.install(host, [driver.RTX_5070], "576.02", nvml, smi="ok")
    machine = detect(host)
    assert (machine["driver_state"], machine["driver"], cards(machine)) == ("ok", "576.02", [driver.RTX_5070])


@pytest.mark.parametrize("nvml", ["ok", "absent"])
def test_the_name_tells_the_capability_that_an_old_driver_does_not(host, nvml):
    driver.install(host, [("GeForce GTX 960M", None)], "452.39", nvml, smi="ok")
    assert cards(detect(host)) == [("GeForce GTX 960M", "5.0")]


def test_a_failing_driver_is_unknown_and_not_no_gpu(host):
    driver.install(host, behaviour="fails")
    machine = detect(host)
    assert machine["driver_state"] == "failed"
    assert "Driver Not Loaded" in machine["driver_error"]
    assert "couldn't communicate" in machine["driver_error"]


@pytest.mark.slow
def test_a_hanging_driver_is_given_up_on(host):
    driver.install(host, behaviour="hangs")
    machine = detect(host, deadline=1)
    assert machine["driver_state"] == "failed"
    assert machine["driver_error"].count("gave no answer") == 2


@pytest.mark.parametrize("nvml", ["ok", "absent"])
def test_a_driver_that_talks_nonsense_has_failed(linux, nvml):
    driver.install(linux, version="[Unknown Error]", behaviour=nvml, smi="ok")
    assert "can't be understood" in detect(linux)["driver_error"]


@pytest.mark.parametrize("nvml", ["ok", "absent"])
def test_cuda_visible_devices_hides_gpus_by_uuid(linux, nvml):
    driver.install(linux, [driver.GTX_1080, driver.RTX_3060], behaviour=nvml, smi="ok")
    machine = detect(linux, env={"CUDA_VISIBLE_DEVICES": driver.uuid(0)[:9]})
    assert [gpu["visible"] for gpu in machine["gpus"]] == [True, False]


def test_a_damaged_nvml_dll_is_a_failure(windows):
    (driver.install(windows, smi="absent") / "nvml.dll").write_bytes(b"MZ")
    machine = detect(windows)
    assert machine["driver_state"] == "failed"
    assert "nvml.dll can't be loaded" in machine["driver_error"]


def test_nvidia_smi_is_found_in_the_driver_store(windows):
    store = windows.folder / "Windows/System32/DriverStore/FileRepository/nvami.inf_amd64_1f0a"
    store.parent.mkdir(parents=True)
    driver.install(windows, behaviour="absent", smi="ok").rename(store)
    with (windows.variables["PYTHONPATH"] / "sitecustomize.py").open("a") as start_up:
        start_up.write(f"os.environ['WINDIR'] = {windows.path(windows.folder / 'Windows')!r}\n")
    assert cards(detect(windows)) == [driver.RTX_3060]
