"""Never a silent CPU, and the right reason whenever torch doesn't compute on the GPU."""

from dataclasses import replace

import pytest

from rlsetup.accelerators.cuda.diagnosis import judge_build
from rlsetup.components.torch import GPU, TORCH
from rlsetup.model.machine import Gpu
from rlsetup.model.remedies import Replan, SetVariable
from rlsetup.model.spec import EnvironmentSpec
from tests.lab.facts import (
    GTX_1080,
    LAPTOP,
    NO_GPU,
    RTX_3060,
    facts,
    judge,
    only_problem,
    passed,
    problems,
    raised,
    words,
)

CPU_BUILD = {
    TORCH: passed(version="2.16.0+cpu", cuda=None),
    GPU: raised("AssertionError: Torch not compiled with CUDA enabled"),
}
NO_DRIVER = {GPU: raised("RuntimeError: Found no NVIDIA driver on your system.")}
NO_KERNEL = "RuntimeError: CUDA error: no kernel image is available for execution on the device"
CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]
KEPLER = replace(LAPTOP, driver="474.30", gpus=(Gpu("GeForce GT 710", (3, 5)),))


def test_each_healthy_area_takes_one_line():
    findings = judge(facts())
    assert [found.id for found in findings] == [
        "python",
        "gpu",
        "torch",
        "torchrl",
        "mujoco",
        "gymnasium",
        "rendering",
        "packages",
    ]
    assert {found.status for found in findings} == {"ok"}
    assert "pass on GeForce RTX 3060" in findings[2].summary


def test_a_cpu_build_beside_a_gpu_fails_and_names_the_build_that_would_run():
    found = only_problem(facts(CPU_BUILD, machine=replace(LAPTOP, gpus=(GTX_1080,))), "torch-cpu-build")
    assert "GTX 1080" in found.summary and "cu126" in found.fix
    assert found.remedy == Replan(("torch",))


@pytest.mark.parametrize(
    "change",
    [{"spec": EnvironmentSpec(variant="cpu", cpu_beside_gpu=True)}, {"machine": KEPLER}, {"foreign_torch": True}],
    ids=["asked-for", "no-build-fits", "another-vendor"],
)
def test_a_cpu_build_for_a_reason_is_a_warning_that_fix_leaves_alone(change):
    assert only_problem(facts(CPU_BUILD, **change), "torch-cpu-build", "warn").remedy is None


def test_a_cuda_build_that_something_replaced():
    assert "cu126" in words(
        only_problem(facts(CPU_BUILD, spec=EnvironmentSpec(variant="cu126")), "cuda-build-replaced")
    )


@pytest.mark.parametrize("results", [CPU_BUILD, NO_DRIVER], ids=["cpu-build", "cuda-build"])
def test_without_a_gpu_any_build_is_healthy_on_the_cpu(results):
    assert not problems(facts(results, machine=NO_GPU))


@pytest.mark.parametrize("name", ["AMD Radeon RX 6600", "Intel(R) Arc(TM) A750"])
def test_other_makers_gpus_are_named_with_what_they_get(name):
    line = judge(facts(CPU_BUILD, machine=replace(NO_GPU, other_gpus=(name,))))[1]
    assert name in line.summary and "trains on the CPU" in line.summary


def test_a_failed_query_is_unknown_and_never_no_gpu():
    machine = replace(NO_GPU, driver_state="failed", driver_error="NVML hung")
    assert "NVML hung" in words(only_problem(facts(CPU_BUILD, machine=machine), "gpu-query-failed", "warn"))
    assert [found.id for found in problems(facts(NO_DRIVER, machine=machine))][-1] == "gpu-not-visible"


@pytest.mark.parametrize("results", [CPU_BUILD, NO_DRIVER], ids=["cpu-build", "cuda-build"])
def test_a_gpu_with_no_driver_is_one_failure(results):
    machine = replace(LAPTOP, driver_state="no-driver", driver=None)
    assert "nvidia.com" in only_problem(facts(results, machine=machine), "gpu-not-visible").fix
    only_problem(
        facts(results, machine=machine, spec=EnvironmentSpec(variant="cpu", cpu_beside_gpu=True)),
        "gpu-not-visible",
        "warn",
    )


def test_a_hidden_gpu_names_the_variable():
    machine = replace(LAPTOP, gpus=(replace(RTX_3060, visible=False),))
    found = only_problem(facts(NO_DRIVER, machine=machine, variables={"CUDA_VISIBLE_DEVICES": "-1"}), "gpu-not-visible")
    assert "CUDA_VISIBLE_DEVICES=-1" in found.summary


def test_no_kernels_for_an_old_card():
    results = {GPU: raised(NO_KERNEL, facts={"arch_list": CUDA_13})}
    found = only_problem(facts(results, machine=replace(LAPTOP, gpus=(GTX_1080,))), "no-kernel-image")
    assert "6.1" in found.summary and "cu126" in found.fix


@pytest.mark.parametrize(("position", "status"), [(0, "fail"), (1, "warn")])
def test_a_card_without_kernels_stops_training_only_if_it_is_the_default(position, status):
    cards = [passed(gradient_error=0.0, name=RTX_3060.name)]
    cards.insert(position, raised(NO_KERNEL, facts={"arch_list": CUDA_13, "name": f"NVIDIA {GTX_1080.name}"}))
    both = facts({GPU: cards[0]}, machine=replace(LAPTOP, gpus=(RTX_3060, GTX_1080)))
    both = replace(both, other_cards=(cards[1],))
    found = only_problem(both, "no-kernel-image", status)
    assert f"cuda:{position}" in found.summary and "GTX 1080" in found.summary and "3060" not in found.summary
    assert judge(both)[2].summary.endswith(f"pass on cuda:{1 - position} (GeForce RTX 3060)")


def test_one_cards_lack_of_kernels_is_not_blamed_for_anothers_failure():
    full = raised(
        "RuntimeError: CUDA error: out of memory", NO_KERNEL, facts={"arch_list": CUDA_13, "name": RTX_3060.name}
    )
    old = raised(NO_KERNEL, facts={"arch_list": CUDA_13, "name": GTX_1080.name})
    both = replace(facts({GPU: full}, machine=replace(LAPTOP, gpus=(RTX_3060, GTX_1080))), other_cards=(old,))
    assert [found.id for found in problems(both)] == ["cuda-out-of-memory", "no-kernel-image"]


@pytest.mark.parametrize(
    "error",
    [
        "cuDNN error: CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH",
        "GET was unable to find an engine to execute this computation",
        "cuDNN version incompatibility: PyTorch was compiled against (9, 10, 2)",
    ],
)
def test_a_broken_cudnn_fails(error):
    results = {GPU: raised(f"RuntimeError: {error}", facts={"layer": "Conv2d"})}
    assert "nn.Conv2d" in words(only_problem(facts(results), "cuda-library-failed"))


def test_an_old_driver_comes_with_cudas_three_versions():
    machine = replace(LAPTOP, driver="552.22", toolkit="11.8")
    results = {GPU: raised("RuntimeError: The NVIDIA driver on your system is too old (found version 12040).")}
    said = words(only_problem(facts(results, machine=machine), "driver-too-old"))
    for part in ("needs driver 580", "up to CUDA 12.4", "its own CUDA 13.0. This one matters", "Toolkit 11.8", "cu126"):
        assert part in said


def test_a_variable_that_breaks_cuda():
    results = {GPU: raised("RuntimeError: Unrecognized option", cured_without="PYTORCH_CUDA_ALLOC_CONF")}
    found = only_problem(facts(results, variables={"PYTORCH_CUDA_ALLOC_CONF": "big"}), "harmful-variable")
    assert found.remedy == SetVariable("PYTORCH_CUDA_ALLOC_CONF", None)


@pytest.mark.parametrize("error", [0.5, float("nan")])
def test_a_kernel_that_runs_but_gives_wrong_numbers_fails(error):
    only_problem(facts({GPU: passed(gradient_error=error, name="GPU")}), "probe-failed")


@pytest.mark.parametrize(
    ("gpu", "arch_list", "error", "id"),
    [
        (RTX_3060, CUDA_13, "CUDA error: out of memory", "cuda-out-of-memory"),
        (RTX_3060, [], "No CUDA GPUs are available", "gpu-not-visible"),
        (RTX_3060, CUDA_13, "CUBLAS_STATUS_NOT_INITIALIZED", "cuda-library-failed"),
        (GTX_1080, [], "CUDA unknown error", "no-kernel-image"),
        (Gpu("GeForce RTX 4070", (8, 9)), CUDA_13, "something else", None),
    ],
)
def test_a_build_is_judged_from_what_a_trainer_reports(gpu, arch_list, error, id):
    found = judge_build(
        replace(LAPTOP, gpus=(gpu,)), passed(version="2.14.1+cu130", cuda="13.0"), passed(arch_list=arch_list), error
    )
    assert (found and found.id) == id
