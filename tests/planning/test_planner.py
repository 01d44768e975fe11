"""Plans from the tables alone."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlsetup.model.machine import Gpu
from rlsetup.model.plan import InstalledVersions, InstallOptions
from rlsetup.planning.planner import plan, pythons_for
from rlsetup.system.errors import BadInput, Problem
from tests.lab.machines import GT_710, GTX_1080, H100, K80, RTX_3060, RTX_5070, machine

LEGACY = InstallOptions(profile="legacy")
CHINESE_PATH = InstalledVersions(non_ascii_path=True)


def said(found):
    return "\n".join([*found.reasons, *found.warnings])


def refusal(*arguments):
    with pytest.raises(Problem) as caught:
        plan(*arguments)
    assert caught.value.exit_status == 1
    return caught.value


@pytest.mark.parametrize(
    ("computer", "torch"),
    [
        (machine(), "2.16.0+cpu"),
        (machine(GTX_1080, driver="581.57"), "2.14.1+cu126"),
        (machine(RTX_3060, driver="472.12"), "2.7.1+cu118"),
        (machine(RTX_3060, driver="620.10"), "2.16.0+cu132"),
        (machine(RTX_3060, driver="581.57", python="3.10"), "2.14.1+cu130"),
        (machine(RTX_3060, driver="552.22", python="3.8"), "2.4.1+cu121"),
        (machine(RTX_5070, driver="572.16"), "2.11.0+cu128"),
        (machine(K80, driver="472.12"), "2.3.1+cu118"),
        (machine(GTX_1080, RTX_5070, driver="576.02"), "2.8.0+cu128"),
        (machine(replace(GTX_1080, visible=False), RTX_5070, driver="581.57"), "2.16.0+cu132"),
        (machine(RTX_3060, driver="527.56", os="linux"), "2.14.1+cu126"),
        (machine(RTX_3060, driver="527.56", os="linux", wsl=True), "2.7.1+cu118"),
        (machine(os="linux", glibc="2.17"), "2.6.0+cpu"),
        (machine(os="macos", arch="arm64"), "2.16.0"),
        (machine(os="macos"), "2.2.2"),
    ],
)
def test_the_build_for_a_machine(computer, torch):
    found = plan(computer)
    assert found.packages["torch"] == torch
    for name, version in found.packages.items():
        assert any(reason.startswith(f"{name} {version}: ") for reason in found.reasons)


def test_the_json_keeps_the_contract():
    found = plan(machine(RTX_3060)).to_json()
    assert (found["python"], found["variant"], found["unconfirmed"]) == ("3.11", "cu126", False)
    assert set(found["packages"]) == {"torch", "torchrl", "tensordict", "mujoco", "gymnasium", "glfw"}


@pytest.mark.parametrize(
    ("computer", "words"),
    [
        (machine(RTX_3060), "driver 580 or newer would allow torch 2.16.0+cu132"),
        (machine(RTX_3060, driver="451.67"), "driver 452.39 or newer"),
        (machine(GTX_1080, driver="472.12"), "driver 528.33 or newer, up to the 580 series"),
        (machine(RTX_5070, driver="566.36"), "driver 570 or newer"),
        (machine(RTX_5070, driver="581.57", python="3.8"), "would work on Python 3.9"),
        (machine(RTX_5070, driver="566.36", python="3.8"), "Python 3.9 to 3.14. NVIDIA driver 570"),
        (machine(K80, driver="552.22"), "up to the 470 series"),
        (machine(GT_710, driver=None), "No build of torch has kernels for GeForce GT 710"),
        (machine(GTX_1080, driver="591.44"), "ends with the 580 driver series"),
        (machine(GTX_1080, RTX_5070, driver="580.95", os="linux"), "can't use GeForce GTX 1080"),
        (machine(replace(RTX_3060, visible=False)), "hides every GPU"),
        (machine(K80, driver="472.12", python="3.12"), "convolutions may fail"),
        (machine(other_gpus=("AMD Radeon RX 580",)), "AMD Radeon RX 580: can draw"),
    ],
)
def test_what_the_user_is_told(computer, words):
    assert words in said(plan(computer))


def test_no_driver_is_advised_that_would_not_help():
    found = plan(machine(GTX_1080, driver="581.57"))
    assert "would allow" not in said(found)
    assert not found.warnings


@pytest.mark.parametrize(
    ("computer", "options", "torch"),
    [
        (machine(Gpu("RTX 6090", (13, 0)), driver="620.10"), InstallOptions(), "2.16.0+cu134"),
        (machine(Gpu("Mystery"), driver="472.12"), InstallOptions(), "2.7.1+cu118"),
        (machine(RTX_3060, driver="700.10"), InstallOptions(), "2.16.0+cu132"),
        (machine(RTX_3060, driver="620.10"), InstallOptions(torch="2.17"), "2.17.0+cu132"),
        (machine(RTX_3060, driver="620.10"), InstallOptions(cuda="13.5"), "2.16.0+cu135"),
        (machine(), InstallOptions(nightly=True), "2.16.0+cpu"),
    ],
)
def test_what_is_newer_than_the_tables_is_unconfirmed(computer, options, torch):
    found = plan(computer, options)
    assert (found.packages["torch"], found.unconfirmed) == (torch, True)
    assert "Unconfirmed" in said(found)


@pytest.mark.parametrize(
    ("options", "torch"),
    [
        (InstallOptions(cpu=True), "2.16.0+cpu"),
        (InstallOptions(cuda="12.8"), "2.11.0+cu128"),
        (InstallOptions(cuda="cu118"), "2.7.1+cu118"),
        (InstallOptions(torch="2.9"), "2.9.1+cu128"),
        (InstallOptions(torch="2.4"), "2.4.1+cu121"),
        (InstallOptions(torch="2.9.0+cu130"), "2.9.0+cu130"),
        (InstallOptions(torch="1.13.1"), "1.13.1+cu116"),
        (InstallOptions(torch="2.0.0", profile="legacy"), "2.0.0+cu118"),
    ],
)
def test_wishes(options, torch):
    python = "3.10" if options.torch else "3.11"
    found = plan(machine(RTX_3060, driver="581.57", python=python), options)
    assert (found.packages["torch"], found.cpu_beside_gpu) == (torch, options.cpu)


def test_a_torch_without_a_torchrl_extension_comes_with_a_warning():
    found = plan(machine(), InstallOptions(torch="2.13.0"))
    assert found.packages["torchrl"] == "0.15.0"
    assert "prioritized replay" in found.warnings[0]


def test_the_legacy_profile():
    found = plan(machine(GTX_1080, python="3.9"), LEGACY)
    assert found.packages == {
        "torch": "1.13.1+cu116",
        "torchrl": "0.0.5",
        "tensordict": "0.0.3",
        "mujoco": "2.2.2",
        "gym": "0.26.2",
        "glfw": "1.12.0",
    }
    assert {"numpy<1.24", "setuptools<70"} <= set(found.requirements)
    assert plan(machine(H100, python="3.9"), LEGACY).packages["torch"] == "2.0.0+cu118"


@pytest.mark.parametrize(
    ("computer", "options", "cause", "way_out"),
    [
        (
            machine(RTX_5070, driver="581.57", python="3.10"),
            LEGACY,
            "kernels for GeForce RTX 5070",
            "--profile current",
        ),
        (machine(RTX_3060, python="3.12"), LEGACY, "Python 3.12", "Python 3.8 to 3.10"),
        (machine(RTX_3060), InstallOptions(cuda="13.0"), "Driver 552.22 is too old", "driver 580"),
        (machine(GTX_1080, driver="581.57"), InstallOptions(cuda="13.0"), "kernels", "--cuda 12.6"),
        (machine(GTX_1080, driver="581.57"), InstallOptions(torch="2.16.0"), "kernels", "--torch 2.14.1"),
        (machine(RTX_3060), InstallOptions(cuda="12.5"), "no build of torch (CUDA 12.5)", "--cuda 12.6"),
        (machine(GT_710, driver="472.12"), InstallOptions(cuda="11.8"), "kernels", "--cpu"),
        (machine(), InstallOptions(torch="2.4.0"), "libomp140", "--torch 2.4.1"),
        (machine(), InstallOptions(torch="2.9.7"), "no build of torch 2.9.7", "--torch 2.10.0"),
        (machine(RTX_3060, driver="472.12"), InstallOptions(nightly=True), "torchrl-nightly", "driver 528.33"),
        (machine(python="3.15"), InstallOptions(), "Python 3.15", "3.14"),
        (machine(RTX_3060, python="3.7"), InstallOptions(), "Python 3.7", "3.8"),
        (machine(RTX_3060, driver=None), InstallOptions(), "no NVIDIA driver", "driver 580"),
        (machine(GTX_1080, driver=None), InstallOptions(), "no NVIDIA driver", "up to the 580 series"),
        (machine(driver_state="failed", driver_error="NVML error 9"), InstallOptions(), "NVML error 9", "--cpu"),
        (machine(arch="x86"), InstallOptions(), "32-bit", "64-bit"),
        (machine(arch="arm64"), InstallOptions(), "Arm", "x64"),
        (machine(avx=False), InstallOptions(cpu=True), "AVX", "virtual machine"),
    ],
)
def test_the_impossible_is_refused_with_a_way_out(computer, options, cause, way_out):
    problem = refusal(computer, options)
    assert cause in problem.message
    assert way_out in "\n".join([problem.hint, *map(" ".join, problem.commands)])


@pytest.mark.parametrize("computer", [machine(RTX_3060, driver=None), machine(driver_state="failed")])
def test_the_cpu_needs_no_driver(computer):
    found = plan(computer, InstallOptions(cpu=True))
    assert (found.variant, found.cpu_beside_gpu) == ("cpu", True)


@pytest.mark.parametrize(
    "options",
    [
        *(InstallOptions(cuda=text) for text in ("", "12", "twelve", "１２.６")),
        *(InstallOptions(torch=text) for text in ("", "2", "latest", "2.9.1; rm", "2.9.1+rocm6.4")),
        InstallOptions(cpu=True, cuda="12.6"),
        InstallOptions(cuda="12.6", torch="2.9.1+cu128"),
        InstallOptions(profile="legacy", nightly=True),
        InstallOptions(profile="legacy", torch="2.9.1"),
    ],
)
def test_malformed_or_contradictory_wishes_are_wrong_usage(options):
    with pytest.raises(BadInput):
        plan(machine(RTX_3060), options)


def test_a_non_ascii_path_gets_a_mujoco_that_opens_it_or_another_folder():
    assert plan(machine(K80, driver="472.12"), InstallOptions(), CHINESE_PATH).packages["mujoco"] == "4.2.0"
    assert plan(machine(python="3.10", os="linux"), InstallOptions(), CHINESE_PATH).packages["mujoco"] == "3.17.0"
    for options in (InstallOptions(), LEGACY):
        problem = refusal(machine(python="3.10"), options, CHINESE_PATH)
        assert problem.id == "mujoco-model-path"
        assert "--env" in problem.commands[0]


def test_pythons_are_ranked_by_the_stack_that_they_get():
    assert pythons_for(machine(python="3.13")) == ("3.13", "3.12", "3.11", "3.14", "3.10", "3.9", "3.8")
    assert "3.14" not in pythons_for(machine(RTX_3060, driver="472.12"))
    assert "3.8" not in pythons_for(machine(RTX_5070, driver="581.57"))
    assert pythons_for(machine(RTX_3060), LEGACY) == ("3.10", "3.9", "3.8")
    assert set(pythons_for(machine(arch="x86"), InstallOptions(), non_ascii_path=True)) == {
        "3.11",
        "3.12",
        "3.13",
        "3.14",
    }


def test_when_no_python_would_do_the_real_obstacle_is_named():
    with pytest.raises(Problem, match="non-ASCII"):
        pythons_for(machine(), LEGACY, non_ascii_path=True)


@given(
    gpus=st.lists(st.sampled_from([K80, GT_710, GTX_1080, H100, RTX_5070, Gpu("?"), Gpu("New", (14, 2))]), max_size=2),
    facts=st.fixed_dictionaries(
        {
            "driver": st.sampled_from([None, "391.35", "472.12", "552.22", "572.16", "581.57", "999"]),
            "python": st.sampled_from(["3.7", "3.8", "3.10", "3.12", "3.14", "3.16"]),
            "os": st.sampled_from(["windows", "linux", "macos"]),
        }
    ),
    options=st.builds(
        InstallOptions,
        cuda=st.sampled_from([None, None, "10.2", "11.8", "12.6", "14.0"]),
        torch=st.sampled_from([None, None, "0.4", "1.12", "2.0.0", "2.9", "3.0"]),
        nightly=st.booleans(),
        profile=st.sampled_from([None, "current", "legacy"]),
    ),
)
def test_any_wish_gets_a_plan_that_is_stable_or_a_refusal(gpus, facts, options):
    computer = machine(*gpus, **facts)
    try:
        first = plan(computer, options)
    except Problem as problem:
        assert problem.message
    else:
        assert plan(computer, options, InstalledVersions(installed=first.packages)).packages == first.packages
