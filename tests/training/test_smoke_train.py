"""`rlsetup smoke-train` on real stacks."""

import csv
import json
import os

import pytest

from rlsetup.training import config_file
from tests.lab import driver
from tests.lab.hosts import CHINESE
from tests.lab.snapshots import snapshot

pytestmark = pytest.mark.slow

_OUTPUT_LIBRARIES = ("tensorboard", "matplotlib", "pillow", "pyyaml")
_READ_OUTPUTS = """
import json, sys, torch
from pathlib import Path
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
out = Path(sys.argv[1])
gif = Image.open(out / "agent.gif")
print(json.dumps({
    "steps": torch.load((out / "checkpoint.pt").open("rb"), weights_only=True)["env_steps"],
    "tags": EventAccumulator(str(out / "tensorboard")).Reload().Tags()["scalars"],
    "frames": gif.n_frames,
    "colours": len(gif.convert("RGB").getcolors()),
    "plot": Image.open(out / "curve.png").format,
}))
"""
# A reward threshold that the first update reaches, for tests that are not about learning.
_AT_ONCE = ("--target-return", 5)


def smoke_train(host, *arguments, stack=None, **options):
    return host.rlsetup("smoke-train", "--json", "--python", (stack or host.stack()).root, *arguments, **options)


def ids(entries):
    return [entry["id"] for entry in entries]


def test_it_learns_among_the_users_own_modules_and_keeps_torch_out_of_rlsetup(linux):
    for name in ("ppo", "checks", "json", "torch"):
        (linux.folder / f"{name}.py").write_text("open('ran', 'w')")
    driver.install(linux, gpus=())
    spy = "import atexit; atexit.register(lambda: print('loaded:', 'torch' in sys.modules, file=sys.stderr))"
    run = linux.run(*linux.rlsetup_argv(spy), "smoke-train", "--json", "--python", linux.stack().root).succeeded()
    reply = run.json
    assert (reply["passed"], reply["device"], reply["task"]) == (True, "cpu", "InvertedPendulum-v5")
    assert reply["mean_return"] >= 950 and reply["env_steps"] > 0 and reply["seconds"] > 0
    assert reply["proof"]["placement"] == {"parameters": ["cpu"], "batches": ["cpu"], "gradients": ["cpu"]}
    assert reply["proof"]["peak_memory_bytes"] > 50e6
    assert "torchrl" not in reply["versions"]
    assert "No GPU was tested: this machine has no NVIDIA GPU." in run.err
    assert "loaded: False" in run.err
    assert "\x1b" not in run.text
    assert not (linux.folder / "ran").exists()


def test_a_learning_rate_of_zero_fails_through_the_learning(native):
    run = smoke_train(native, "--device", "cpu", "--lr", 0, "--max-steps", 8192)
    assert (run.status, run.json["passed"], run.json["fault"]) == (1, False, "learning")
    assert ids(run.json["diagnoses"]) == ["flat-returns"]
    assert "--set learning_rate=0.003" in run.err


def test_a_policy_that_never_changed_fails_whatever_it_earns(native):
    run = smoke_train(native, "--device", "cpu", "--lr", 0, *_AT_ONCE)
    assert run.status == 1
    assert "never changed" in run.json["reason"]


def test_an_unknown_task_is_bad_input(native):
    run = smoke_train(native, "--device", "cpu", "--task", "Acrobat-v1", *_AT_ONCE)
    assert (run.status, run.json["passed"]) == (2, False)
    assert "Acrobot" in run.json["error"]["hint"]


def test_out_keeps_an_earlier_run_until_the_next_has_begun(native):
    (native.folder / "tasks").mkdir()
    register = "import gymnasium; gymnasium.register('Mine-v0', gymnasium.spec('CartPole-v1').entry_point)"
    (native.folder / "tasks/mine.py").write_text(register)
    out, env = native.folder / "out", {"PYTHONPATH": native.folder / "tasks"}
    arguments = ("--device", "cpu", "--out", out, *_AT_ONCE)
    smoke_train(native, *arguments, "--task", "mine:Mine", env=env).succeeded()
    assert config_file.read(out / "settings.yaml")["task"] == "mine:Mine-v0"
    before = snapshot(out)
    assert smoke_train(native, *arguments, "--task", "Mine-v9").status == 2
    assert snapshot(out) == before
    smoke_train(native, *arguments, "--task", "CartPole").succeeded()
    assert len(list((out / "tensorboard").iterdir())) == 1


def test_a_cpu_torch_beside_an_rtx_3060_fails_unless_the_cpu_is_asked_for(linux):
    driver.install(linux, [driver.RTX_3060])
    doctor = linux.rlsetup("doctor", "--json", "--python", linux.stack().root)
    run = smoke_train(linux)
    assert (doctor.status, run.status, run.json["fault"], run.json["env_steps"]) == (1, 1, "stack", 0)
    assert run.json["findings"] == [finding for finding in doctor.json["findings"] if finding["status"] == "fail"]
    assert ids(run.json["findings"]) == ["torch-cpu-build"]
    assert smoke_train(linux, "--device", "cpu").succeeded().json["gpu_tested"] is False


def test_a_gpu_that_no_build_can_use_leaves_the_cpu_and_says_so(linux):
    driver.install(linux, [driver.GT_710], "470.256")
    assert "GT 710" in smoke_train(linux, *_AT_ONCE).succeeded().json["gpu_note"]


def test_an_empty_environment_fails_through_the_stack_with_the_doctors_cause(native):
    run = smoke_train(native, "--device", "cpu", stack=native.venv())
    assert (run.status, run.json["fault"], run.json["device"]) == (1, "stack", None)
    assert "torch-missing" in ids(run.json["findings"])


def test_without_the_output_libraries_the_verdict_stands(linux):
    stack = linux.clone().uninstall(*_OUTPUT_LIBRARIES)
    stack.install("pillow")  # Gymnasium's MuJoCo tasks import it, through imageio.
    run = smoke_train(linux, "--device", "cpu", "--out", "out", *_AT_ONCE, stack=stack, env={"MUJOCO_GL": "disable"})
    board, curve, gif = run.succeeded().json["notices"]
    assert "tensorboard wasn't written" in board["message"] and "rlsetup install" in curve["message"]
    assert "filmed" in gif["message"] and gif["findings"]
    assert {path.name for path in (linux.folder / "out").iterdir()} >= {"checkpoint.pt", "metrics.csv"}


def test_without_a_display_the_verdict_stands_and_the_doctor_says_why(linux):
    run = smoke_train(linux, "--device", "cpu", "--watch", *_AT_ONCE, env={"DISPLAY": None, "WAYLAND_DISPLAY": None})
    (notice,) = run.succeeded().json["notices"]
    assert ids(notice["findings"]) == ["no-display"]


def test_out_and_watch_on_windows_in_a_chinese_folder(windows):
    out = windows.folder / CHINESE
    reply = smoke_train(windows, "--device", "cpu", "--out", out, "--watch", *_AT_ONCE).succeeded().json
    assert reply["notices"] == []
    assert reply["proof"]["peak_memory_bytes"] > 50e6
    read = windows.run(windows.stack().python, "-c", _READ_OUTPUTS, out).succeeded().json
    assert {"Reward/episode", "Loss/value", "Loss/policy"} <= set(read["tags"])
    assert (read["steps"], read["plot"]) == (reply["env_steps"], "PNG")
    assert read["frames"] > 1 and read["colours"] > 10
    *_, last = csv.DictReader((out / "metrics.csv").read_text().splitlines())
    assert float(last["greedy_return"]) == reply["mean_return"]
    assert json.loads((out / "run.json").read_text())["versions"]["mujoco"] == "4.2.0"
    assert config_file.read(out / "settings.yaml")["task"] == "InvertedPendulum-v5"


@pytest.mark.parametrize("backend", ["torch", "torchrl"])
def test_it_learns_on_the_legacy_stack(windows, backend):
    reply = (
        smoke_train(windows, "--device", "cpu", "--backend", backend, stack=windows.stack("legacy")).succeeded().json
    )
    assert (reply["task"], reply["versions"]["gym"]) == ("InvertedPendulum-v4", "0.26.2")


@pytest.mark.gpu
@pytest.mark.skipif(
    "RLSETUP_GPU_PYTHON" not in os.environ, reason="needs an NVIDIA GPU, and its environment in RLSETUP_GPU_PYTHON"
)
@pytest.mark.parametrize("arguments", ["--seed 0", "--amp", "--backend torchrl", "--task CartPole --device cuda:0"])
def test_it_learns_on_a_real_gpu(native, arguments):
    run = native.rlsetup("smoke-train", "--json", "--python", os.environ["RLSETUP_GPU_PYTHON"], *arguments.split())
    reply = run.succeeded().json
    assert (reply["device"], reply["gpu_tested"]) == ("cuda:0", True)
    assert reply["proof"]["placement"] == {"parameters": ["cuda:0"], "batches": ["cuda:0"], "gradients": ["cuda:0"]}
    assert reply["proof"]["device_name"] and reply["proof"]["peak_memory_bytes"] > 0
