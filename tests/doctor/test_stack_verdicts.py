"""Packages that are missing, broken or don't fit each other: one cause gives one failure."""

from dataclasses import replace
from pathlib import Path

import pytest

from rlsetup.components.gymnasium import TASK
from rlsetup.components.mujoco import FALL, MUJOCO, NUMPY, OFF_SCREEN
from rlsetup.components.outputs import LOG
from rlsetup.components.torch import NUMPY_BRIDGE, TORCH
from rlsetup.components.torchrl import EXTENSION, TASK_ROLLOUT, TORCHRL
from rlsetup.components.torchvision import NMS
from rlsetup.doctor.checkup import DoctorReport
from rlsetup.environment.facts import Shadow
from rlsetup.model.findings import Finding
from rlsetup.model.probes import ProbeResult
from rlsetup.model.remedies import Reinstall, Replan, Require
from rlsetup.model.spec import EnvironmentSpec
from rlsetup.workflows.rounds import regressions
from tests.lab.facts import (
    BLACK,
    LAPTOP,
    WINDOWS,
    facts,
    judge,
    only_problem,
    package,
    passed,
    picture,
    problems,
    raised,
    skipped,
    words,
)

CRASH = ProbeResult("crashed", status=0xC0000005)
NO_TASK = {TASK_ROLLOUT: raised("RuntimeError: the task can't be made")}


def test_all_that_is_missing_is_one_failure_which_says_where_torch_is():
    empty = facts(
        without=("torch", "torchrl", "tensordict", "mujoco", "gymnasium"), pythons_with_torch=(Path("other"),)
    )
    found = only_problem(empty, "torch-missing")
    assert "torch, mujoco, gymnasium" in found.summary and "other" in found.evidence[0]


@pytest.mark.parametrize("without", [["torchrl"], ["torchrl", "tensordict"]])
def test_torchrl_is_needed_only_where_rlsetup_installed_it(without):
    absent = facts({TORCHRL: raised("ModuleNotFoundError: no", missing_module=without[-1])}, without=without)
    assert not problems(absent)
    assert only_problem(
        replace(absent, static=replace(absent.static, spec=EnvironmentSpec())), "torch-missing"
    ).remedy == Replan(tuple(without))


def test_the_repair_of_another_absence_leaves_torchrl_out():
    found = only_problem(facts(without=["torchrl", "tensordict", "gymnasium"]), "torch-missing")
    assert found.remedy == Replan(("gymnasium",))


def test_a_torchrl_without_tensordict_is_broken():
    assert "tensordict" in only_problem(facts(without=["tensordict"]), "torch-missing").summary


def test_a_crash_is_one_failure_and_what_needs_torch_says_so():
    broken = facts({TORCH: CRASH})
    assert "0xC0000005" in only_problem(broken, "native-crash").summary
    assert skipped(broken) == dict.fromkeys(["torchrl", "packages"], "needs a working PyTorch")


def test_one_old_runtime_under_two_packages_is_one_failure():
    runtime = Finding("vc-runtime-old", "python", "fail", "msvcp140.dll: too old", fix="Install it.")
    broken = facts({TORCH: CRASH, MUJOCO: CRASH}, analyses={TORCH: runtime, MUJOCO: runtime})
    assert only_problem(broken, "vc-runtime-old").area == "torch"
    assert set(skipped(broken)) == {"torchrl", "mujoco", "gymnasium", "rendering", "packages"}


def test_two_unrelated_faults_are_two_failures():
    assert [found.area for found in problems(facts({TORCH: CRASH, MUJOCO: CRASH}))] == ["torch", "mujoco"]


@pytest.mark.parametrize("also", [TORCH, NUMPY_BRIDGE, TORCHRL])
def test_a_broken_numpy_is_blamed_once(also):
    error = raised("ImportError: broken", inside="numpy")
    assert only_problem(facts({NUMPY: error, also: error}), "probe-failed").remedy == Reinstall(("numpy",))


def test_a_shadow_on_the_search_path_explains_the_import_that_fails():
    shadow = Shadow("mujoco", Path("/home/mujoco.py"), everywhere=True)
    only_problem(facts({MUJOCO: raised("AttributeError: mj_versionString")}, shadows=(shadow,)), "module-shadowed")


def test_a_killed_install_explains_everything_else():
    only_problem(facts({TORCH: CRASH}, without=("mujoco",), interrupted=True), "install-interrupted")


def test_numpy_2_under_an_old_torch():
    bridge = raised("RuntimeError: Numpy is not available")
    assert only_problem(facts({NUMPY_BRIDGE: bridge}), "numpy-abi").remedy == Require(("numpy<2",))


@pytest.mark.parametrize(
    ("module", "remedy"),
    [("imageio", Require(("imageio>=2.14",))), ("pkg_resources", Require(("setuptools<82",))), ("unheard_of", None)],
)
def test_only_a_declared_or_known_dependency_is_installed(module, remedy):
    results = {TASK: raised("ModuleNotFoundError: no", missing_module=module), **NO_TASK}
    gymnasium = package("gymnasium", "1.4.0", 'imageio>=2.14; extra == "mujoco"')
    assert only_problem(facts(results, add=[gymnasium]), "dependency-missing").remedy == remedy


def test_a_torchvision_that_breaks_torchrl_is_the_one_failure():
    error = raised("RuntimeError: operator torchvision::nms does not exist", inside="torchvision")
    broken = facts({NMS: error, TORCHRL: error}, add=[package("torchvision", "0.22.0", "torch==2.7.0")])
    assert "torch==2.7.0" in words(only_problem(broken, "torchvision-mismatch"))


def test_a_mujoco_that_breaks_torchrls_import_is_the_one_failure():
    error = raised("RuntimeError: broken", inside="mujoco")
    assert only_problem(facts({MUJOCO: error, TORCHRL: error}), "probe-failed").area == "mujoco"


@pytest.mark.parametrize(
    ("error", "id"),
    [("ImportError: cannot import name 'X' from 'torch.nn'", "torchrl-extension"), ("ValueError: odd", "probe-failed")],
)
def test_another_torch_is_blamed_only_where_the_error_points_to_it(error, id):
    only_problem(facts({TORCHRL: raised(error)}, add=[package("torch", "2.13.0")]), id)


def test_companions_are_judged_by_their_own_metadata():
    assert not problems(facts(add=[package("torchvision", "0.29.2+cu130", "torch>=2.14.0")]))
    only_problem(facts(add=[package("torchaudio", "2.11.0+cpu")]), "torchvision-mismatch", "warn")


@pytest.mark.parametrize(
    ("torch", "torchrl", "remedy"),
    [
        ("2.14.1", "0.15.0", Reinstall(("torchrl",))),
        ("2.12.1", "0.15.0", Replan(("torchrl", "tensordict"))),
        ("2.13.0", "0.15.0", None),
    ],
)
def test_an_extension_that_does_not_load_is_a_warning(torch, torchrl, remedy):
    broken = facts({EXTENSION: CRASH}, add=[package("torch", torch), package("torchrl", torchrl)])
    assert only_problem(broken, "torchrl-extension", "warn").remedy == remedy


def test_an_extension_that_loads_although_its_tables_do_not_fit():
    tables = Finding("torchrl-extension", "torchrl", "warn", "_torchrl.pyd needs ?f@c10, which c10.dll lacks")
    assert "?f@c10" in words(only_problem(facts(analyses={EXTENSION: tables}), "torchrl-extension", "warn"))


def test_an_early_torchrl_does_not_import_without_its_extension():
    error = raised("ImportError: DLL load failed while importing _torchrl")
    only_problem(facts({TORCHRL: error}, add=[package("torchrl", "0.1.1")]), "torchrl-extension")


def test_tensordict_of_another_release():
    error = raised("ImportError: cannot import name 'X' from 'tensordict.nn'")
    found = only_problem(facts({TORCHRL: error}, add=[package("tensordict", "0.9.1")]), "tensordict-mismatch")
    assert "0.9.1" in found.summary
    only_problem(facts(add=[package("tensordict-nightly", "2026.10.26")]), "tensordict-mismatch", "warn")
    only_problem(facts(add=[package("torchrl", "0.15.0", "tensordict>=0.16")]), "tensordict-mismatch", "warn")


def test_gymnasium_1_0():
    error = raised("ImportError: TorchRL does not support gymnasium 1.0")
    broken = facts({TASK_ROLLOUT: error}, add=[package("gymnasium", "1.0.0"), package("mujoco", "3.2.0")])
    assert only_problem(broken, "torchrl-gymnasium-version").remedy == Require(("gymnasium>=1.1",))


@pytest.mark.parametrize(("version", "id"), [("0.26.2", "gym-numpy2"), ("0.21.0", "gym-legacy-install")])
def test_old_gym_fails_alone_and_warns_beside_gymnasium(version, id):
    gym, results = [package("gym", version)], {TASK: raised("AttributeError: bool8"), **NO_TASK}
    assert only_problem(facts(results, add=gym, without=["gymnasium"]), id).remedy
    assert only_problem(facts(add=gym), id, "warn").remedy is None


@pytest.mark.parametrize(
    ("result", "id", "remedy"),
    [
        (raised("AttributeError: module 'numpy' has no attribute 'bool8'"), "gym-numpy2", Require(("numpy<2",))),
        (raised("AttributeError: module 'mujoco' has no attribute 'x'"), "mujoco-api-changed", Require(("mujoco<3",))),
        (CRASH, "native-crash", Reinstall(("gym",))),
    ],
)
def test_a_failure_of_old_gym_names_gym_and_brings_no_gymnasium(result, id, remedy):
    broken = facts({TASK: result, **NO_TASK}, add=[package("gym", "0.25.2")], without=["gymnasium"])
    found = only_problem(broken, id)
    assert "gym 0.25.2" in found.summary and found.remedy == remedy


def test_what_works_but_is_past_its_time_is_a_warning():
    only_problem(facts(add=[package("gym", "0.26.2"), package("numpy", "1.26.4")]), "gym-unmaintained", "warn")
    only_problem(facts(add=[package("mujoco_py", "2.1.2")]), "mujoco-py-legacy", "warn")
    only_problem(facts(add=[package("gymnasium", "1.2.0")]), "mujoco-api-changed", "warn")


@pytest.mark.parametrize(("python", "remedy"), [("3.11.9", Replan(("mujoco",))), ("3.9.13", None)])
def test_a_chinese_folder_with_an_old_mujoco(python, remedy):
    target = replace(WINDOWS, version=python, site_packages=Path("/张三/Lib/site-packages"))
    results = {MUJOCO: passed(version="3.3.7"), TASK: raised("ValueError: from_xml_path"), **NO_TASK}
    assert only_problem(facts(results, target=target), "mujoco-model-path").remedy == remedy


def test_a_processor_without_avx():
    only_problem(facts({MUJOCO: CRASH, **NO_TASK}, machine=replace(LAPTOP, avx=False)), "cpu-no-avx")


@pytest.mark.parametrize("metres", [0.0, float("nan")])
def test_physics_that_runs_but_is_wrong(metres):
    only_problem(facts({FALL: passed(steps=100, seconds=0.2, metres=metres)}), "simulation-unstable")


@pytest.mark.parametrize(
    ("before", "after", "ids"),
    [
        ({}, {}, []),
        ({}, {TORCH: CRASH}, ["native-crash"]),
        ({MUJOCO: CRASH}, {MUJOCO: CRASH}, []),
        ({MUJOCO: CRASH}, {TASK: CRASH}, []),
        ({MUJOCO: CRASH}, {TORCHRL: CRASH}, ["native-crash"]),
        ({}, {EXTENSION: CRASH}, []),
        ({}, {LOG: CRASH}, ["native-crash"]),
        ({TORCH: CRASH}, {LOG: CRASH}, []),
        ({}, {OFF_SCREEN: picture([BLACK] * 4)}, ["black-render"]),
    ],
    ids=[
        "healthy",
        "broke",
        "still-broken",
        "was-hidden",
        "traded",
        "only-a-warning",
        "stopped-logging",
        "log-was-hidden",
        "stopped-rendering",
    ],
)
def test_a_regression_is_what_worked_before_and_does_not_now(before, after, ids):
    earlier, later = (DoctorReport(LAPTOP, WINDOWS, tuple(judge(facts(results)))) for results in (before, after))
    assert [found.id for found in regressions(earlier, later)] == ids


def test_one_numpy_that_breaks_torch_and_gym_is_one_failure_under_both_names():
    results = {
        NUMPY_BRIDGE: raised("RuntimeError: Numpy is not available"),
        TASK: raised("AttributeError: bool8"),
    }
    found = problems(facts(results, add=[package("gym", "0.26.2")], without=["gymnasium"]))
    assert [(one.id, one.status) for one in found] == [("numpy-abi", "fail"), ("gym-numpy2", "warn")]
