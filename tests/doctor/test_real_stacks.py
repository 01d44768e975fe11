"""The doctor on real PyTorch, TorchRL and MuJoCo. The broken ones are in tests/gallery."""

import os
import struct
import zlib
from ctypes.util import find_library

import pytest

from rlsetup.components.mujoco.frames import Frame
from rlsetup.doctor import binaries
from rlsetup.environment import stored_spec
from rlsetup.model.spec import EnvironmentSpec
from rlsetup.system import state
from tests.lab import cache, driver, facts
from tests.lab.libraries import overwrite

pytestmark = pytest.mark.slow

HEADLESS = {"DISPLAY": None, "WAYLAND_DISPLAY": None}
STACK = {"python", "gpu", "torch", "torchrl", "mujoco", "gymnasium", "packages"}

# The CPU as four cards: a convolution crashes the first, the second's cuDNN raises in an LSTM's backward pass,
# the third rounds as TF32 does, and the fourth's gradients are wrong.
FOUR_CARDS = """
import os, torch
torch.version.cuda = "13.0"
torch.cuda.init, torch.cuda.device_count, torch.cuda.get_device_name = lambda: None, lambda: 4, "card {}".format

def refuse(gradient):
    raise RuntimeError("cuDNN error: CUDNN_STATUS_EXECUTION_FAILED")

def tf32(tensor):
    return (tensor.detach().contiguous().view(torch.int32) & ~0x1FFF).view(torch.float32)

def move(layer, device):
    if device == "cuda:0":
        os.abort()
    for weights in layer.parameters():
        if device == "cuda:1" and isinstance(layer, torch.nn.LSTM):
            weights.register_hook(refuse)
        elif device == "cuda:2":
            weights.data = tf32(weights)
        elif device == "cuda:3":
            weights.register_hook(lambda gradient: gradient * 1.1)
    return layer

torch.nn.Module.to = move
torch.Tensor.to = lambda tensor, device: tf32(tensor) if device == "cuda:2" else tensor
"""


def doctor(host, python, *arguments, **options):
    result = host.rlsetup("doctor", "--json", "--python", python, *arguments, **options)
    return result, {found["id"]: found for found in result.json["findings"]}


def read_png(path):
    data = path.read_bytes()
    width, height = struct.unpack(">II", data[16:24])
    rows, step = zlib.decompress(data[41:-16]), width * 3 + 1
    return Frame(width, height, b"".join(rows[start + 1 : start + step] for start in range(0, len(rows), step)))


@pytest.mark.parametrize("profile", ["current", "legacy"])
def test_a_healthy_stack_on_windows(windows, profile):
    frame = windows.folder / "frame.png"
    result, findings = doctor(windows, windows.stack(profile).python, "--save-frame", frame)
    assert result.status == 0 and set(findings) >= STACK and "torchrl-extension" not in findings, result
    assert "dependency-conflict" not in findings and findings["packages"]["status"] == "ok", result
    if os.name == "nt" and "opengl-unavailable" in findings:
        # A hosted runner has no graphics driver, so it must render with the software one.
        python = windows.clone(profile).python
        windows.rlsetup("fix", "opengl-unavailable", "--yes", "--python", python).succeeded()
        _, findings = doctor(windows, python, "--save-frame", frame)
    assert findings["rendering"]["summary"].endswith("off screen and in a window")
    assert read_png(frame).verdict() == "right"


def test_a_headless_server_gets_a_warning_and_a_cure_that_works(linux):
    python, frame = linux.stack().python, linux.folder / "frame.png"
    result, findings = doctor(linux, python, "--save-frame", frame, env=HEADLESS)
    assert result.status == 0 and set(findings) >= STACK, result
    assert findings["no-display"]["status"] == "warn"
    assert {path.name for path in linux.folder.iterdir()} <= {"frame.png", "rlsetup-home"}
    if not (find_library("EGL_mesa") or find_library("OSMesa")):
        cache.unavailable("needs Mesa's EGL or OSMesa")
    assert findings["no-display"]["repairable"]
    assert read_png(frame).verdict() == "right"
    backend = findings["no-display"]["fix"].rpartition("=")[2]
    _, findings = doctor(linux, python, env={**HEADLESS, "MUJOCO_GL": backend})
    assert findings["rendering"]["summary"].startswith(f"{backend}, OpenGL ")


def test_a_cpu_build_beside_a_gpu_fails_until_it_is_chosen(linux):
    environment = linux.clone().uninstall("torchrl")
    driver.install(linux, [driver.RTX_3060], "552.22")
    _, findings = doctor(linux, environment.python)
    assert "RTX 3060 (compute capability 8.6), driver 552.22" in findings["gpu"]["summary"]
    assert findings["torchrl"]["status"] == "skip" and "torch-missing" not in findings
    assert findings["torch-cpu-build"]["status"] == "fail" and "cu126" in findings["torch-cpu-build"]["fix"]
    state.write_whole(
        stored_spec.path_in(environment.root), stored_spec.render(EnvironmentSpec(variant="cpu", cpu_beside_gpu=True))
    )
    assert doctor(linux, environment.python)[1]["torch-cpu-build"]["status"] == "warn"


def test_a_protobuf_that_breaks_tensorboard_fails_and_is_the_only_thing_replaced(linux):
    environment = linux.clone().uninstall("torchrl", "tensordict").install("protobuf==3.20.3")
    before = environment.versions()
    fixed = linux.rlsetup("fix", "dependency-conflict", "--yes", "--json", "--python", environment.python).succeeded()
    assert [action["outcome"] for action in fixed.json["actions"]] == ["repaired"]
    assert {name for name, _ in before.items() ^ environment.versions().items()} == {"protobuf"}
    assert [found["status"] for found in fixed.json["findings"] if found["area"] == "packages"] == ["ok"]


def test_every_card_is_tried_with_every_layer(linux):
    environment = linux.clone().uninstall("torchrl", "tensordict", "tensorboard")
    (environment.site_packages / "torch/cards.py").write_text(FOUR_CARDS)
    start = environment.site_packages / "torch/__init__.py"
    overwrite(start, start.read_bytes() + b"\nimport torch.cards\n")
    driver.install(linux, [driver.RTX_3060] * 4, "581.29")
    result, _ = doctor(linux, environment.python)
    ok, crashed, broken, wrong = (found for found in result.json["findings"] if found["area"] == "torch")
    assert ok["summary"].endswith("pass on cuda:2 (card 2)")
    assert crashed["status"] == "fail" and "cuda:0" in crashed["summary"] and "nn.Conv2d" in crashed["evidence"][0]
    assert (
        broken["id"] == "cuda-library-failed" and "cuda:1" in broken["summary"] and "nn.LSTM" in broken["evidence"][0]
    )
    assert "cuda:3" in wrong["summary"] and "computes wrong gradients" in " ".join(
        [wrong["summary"], *wrong["evidence"]]
    )


@pytest.mark.parametrize(("gym", "task"), [("0.25.2", "InvertedPendulum-v4"), ("0.23.1", "CartPole-v1")])
def test_an_old_gym_that_works_is_passed(linux, gym, task):
    environment = linux.venv().install(
        f"gym=={gym}", "mujoco==2.3.7", "numpy<2", "imageio", "pygame-ce", dependencies=True
    )
    result, findings = doctor(linux, environment.python, env={"MUJOCO_GL": "egl"})
    assert findings["gymnasium"]["summary"] == f"gym {gym}, {task} runs"
    assert findings["rendering"]["status"] == "ok", result


def test_a_torchrl_for_another_torch_is_told_from_the_import_tables(windows):
    site = windows.venv().install("torchrl==0.13.3").site_packages
    torch = facts.package("torch", "2.16.0", site=windows.stack().site_packages)
    other, own = facts.package("torchrl", "0.13.3", site=site), facts.package("torchrl", "0.15.0", site=torch.site)
    (finding,) = binaries.extension_mismatch(facts.facts(add=[torch, other]).static).values()
    assert "which torch_cpu.dll lacks" in finding.summary
    assert not binaries.extension_mismatch(facts.facts(add=[torch, own]).static)


@pytest.mark.gpu
def test_a_real_gpu_computes(native):
    if not (python := os.environ.get("RLSETUP_GPU_PYTHON")):
        pytest.skip("needs an NVIDIA GPU, and RLSETUP_GPU_PYTHON naming an environment with a CUDA build")
    result, findings = doctor(native, python)
    assert result.status == 0 and result.json["machine"]["gpus"][0]["name"] in findings["torch"]["summary"], result
