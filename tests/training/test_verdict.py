"""The verdict on what a scripted trainer reports: GPUs and faults that no test machine has."""

import io
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from rich.console import Console

from rlsetup.accelerators import detection
from rlsetup.cli.screen import Screen
from rlsetup.cli.screens import curve
from rlsetup.cli.screens.smoke_train import TrainingDisplay
from rlsetup.doctor import checkup
from rlsetup.environment import stored_spec
from rlsetup.environment.interpreter import Target
from rlsetup.model.findings import Finding
from rlsetup.model.machine import Machine
from rlsetup.model.spec import EnvironmentSpec
from rlsetup.system import child, process, state
from rlsetup.system.errors import BadInput
from rlsetup.training import outputs
from rlsetup.training.model import Setup, TrainOptions, Update
from rlsetup.training.settings import Settings, diagnose
from rlsetup.workflows import training

CPU_BUILD = Finding("torch-cpu-build", "torch", "fail", "a CPU build")
TOO_OLD = Finding("no-kernel-image", "torch", "warn", "no build can use this card")
UNRELATED = Finding("torchvision-mismatch", "torch", "warn", "torchaudio does not fit")
NO_KERNEL = {"event": "exception", "type": "RuntimeError", "message": "no kernel image is available"}
_SETUP = {"task": "T-v0", "device_name": "RTX", "discrete": False, "action_size": 1, "versions": {}}
_UPDATE = {
    "env_steps": 512,
    "episode_return": 9,
    "eval_episodes": 10,
    "entropy": 1,
    "approx_kl": 0.01,
    "grad_norm": 1,
}


def training_on(device, *, difference=1e-7, gradients=None, earned=1000.0):
    placement = {"parameters": [device], "batches": [device], "gradients": [gradients or device]}
    ending = {"reached_threshold": earned >= 950, "weights_changed": True, "placement": placement, "peak_memory": 17e6}
    return [
        {"event": "device", "device": device},
        {"event": "compared", "difference": difference},
        {"event": "started", "device": device, **_SETUP},
        {"event": "update", "eval_return": earned, **_UPDATE},
        {"event": "finished", **ending},
    ]


@pytest.fixture
def world(tmp_path, monkeypatch):
    """`runs` holds each child's events in turn. `findings` is None where the doctor must not be asked."""
    target = Target(Path(sys.executable), "named", "3.11.0", "venv", *[tmp_path] * 4)
    world = SimpleNamespace(target=target, runs=[], findings=None, driver="ok", outcome=process.Outcome(0), asked=[])

    def launch(python, module, request, *, deadline, env, on_event):
        world.asked.append(request)
        events = world.runs.pop(0)
        for event in events:
            on_event(event)
        return child.Report(tuple(events), world.outcome)

    monkeypatch.setattr(child, "launch", launch)
    monkeypatch.setattr(detection, "detect", lambda _: Machine("windows", "x86_64", "3.11", world.driver))
    monkeypatch.setattr(checkup, "run_doctor", lambda _: SimpleNamespace(findings=tuple(world.findings)))
    return world


def train(world, options=None, screen=None):
    options = options or TrainOptions()
    with TrainingDisplay(screen or Screen(), world.target, options) as display:
        return training.train(world.target, options, display)


def test_a_run_on_the_gpu_passes_without_the_doctor(world):
    world.runs = [training_on("cuda:0")]
    result = train(world)
    assert (result.passed, result.device, result.gpu_note, result.to_json()["gpu_tested"]) == (True, "cuda:0", "", True)


def test_the_cpu_beside_a_usable_gpu_fails_before_training(world):
    world.runs, world.findings = [training_on("cpu")], [CPU_BUILD]
    result = train(world)
    assert (result.failure.fault, result.failure.findings, result.env_steps) == ("stack", (CPU_BUILD,), 0)


def test_a_cpu_build_that_was_asked_for_passes(world):
    world.runs = [training_on("cpu")]
    state.write_whole(
        stored_spec.path_in(world.target.prefix),
        stored_spec.render(EnvironmentSpec(variant="cpu", cpu_beside_gpu=True)),
    )
    result = train(world)
    assert result.passed and "on purpose" in result.gpu_note


def test_a_failed_query_is_never_called_no_gpu(world):
    world.runs, world.findings, world.driver = [training_on("cpu")], [], "failed"
    assert "unknown" in train(world).gpu_note


def test_a_card_that_no_build_can_use_is_left_for_the_cpu(world):
    world.runs, world.findings = [[training_on("cuda:0")[0], NO_KERNEL], training_on("cpu")], [TOO_OLD]
    result = train(world)
    assert (result.passed, result.device, world.asked[1]["trainings"][0]["device"]) == (True, "cpu", "cpu")
    assert TOO_OLD.summary in result.gpu_note


@pytest.mark.parametrize(
    ("device", "findings"), [("auto", [CPU_BUILD]), ("auto", []), ("auto", [UNRELATED]), ("cuda", [TOO_OLD])]
)
def test_any_other_failure_on_the_gpu_never_falls_back(world, device, findings):
    world.runs, world.findings = [[training_on("cuda:0")[0], NO_KERNEL]], findings
    failure = train(world, TrainOptions(device=device)).failure
    assert (failure.fault, failure.details) == ("stack", "RuntimeError: no kernel image is available")


@pytest.mark.parametrize(
    ("events", "outcome", "words"),
    [
        (training_on("cuda:0", difference=0.2), process.Outcome(0), "computes wrongly"),
        (training_on("cuda:0", difference=float("nan")), process.Outcome(0), "computes wrongly"),
        (training_on("cuda:0", gradients="cpu"), process.Outcome(0), "Elsewhere: gradients"),
        (training_on("cuda:0", earned=30), process.Outcome(0), "below the reward threshold"),
        (training_on("cuda:0")[:-1], process.Outcome(-11), "died"),
        (training_on("cuda:0")[:-1], process.Outcome(None, timed_out=True), "hung"),
        ([], process.Outcome(0), "died"),
        ([{"event": "refused", "what": "device", "cards": 0}], process.Outcome(0), "sees no GPU"),
    ],
)
def test_a_broken_stack_never_passes(world, capsys, events, outcome, words):
    world.runs, world.outcome, world.findings = [events], outcome, []
    assert train(world, TrainOptions(device="cuda")).failure.fault == "stack"
    shown = capsys.readouterr().out
    assert "The stack is at fault." in shown and words in shown


def test_a_card_number_beyond_the_last_is_bad_input(world):
    world.runs = [[{"event": "refused", "what": "device", "cards": 1}]]
    with pytest.raises(BadInput, match="sees is cuda:0"):
        train(world, TrainOptions(device="cuda:1"))


def test_changed_settings_that_fall_short_are_the_learnings_fault(world):
    world.runs = [training_on("cuda:0", earned=30)]
    failure = train(world, TrainOptions(changes={"max_steps": 512})).failure
    assert (failure.fault, failure.diagnoses[0].change) == ("learning", {"max_steps": 2048})


def test_returns_that_keep_falling_back_are_unstable_at_a_moderate_kl():
    updates = [Update(0, earned, 0, 1, 1.0, 0.08, 1.0) for earned in (10, 400, 30, 500, 20, 300, 15)]
    (diagnosis,) = diagnose(Settings(target_return=950), Setup(device="cpu", **_SETUP), updates)
    assert (diagnosis.id, diagnosis.change) == ("unstable-updates", {"learning_rate": 0.003})
    assert "3 times" in diagnosis.evidence


def test_a_terminal_gets_the_curve(world):
    world.runs, screen = [training_on("cuda:0")], Screen()
    screen.console = Console(file=io.StringIO(), force_terminal=True, legacy_windows=False, width=120, _environ={})
    train(world, screen=screen)
    assert "1,000 |███" in screen.console.file.getvalue()
    assert "cuda:0 (RTX); peak memory 17 MB" in screen.console.file.getvalue()


@pytest.mark.parametrize("values", [[5.0], [-300.0, -100.0], [0.0, 0.0], list(range(1000))])
def test_the_curve_fits_its_width_and_any_code_page(values):
    rows = curve.draw(values, 0, width=40, unicode=False)
    assert max(map(len, rows)) <= 40 and "".join(rows).isascii()
    assert not rows[-1].endswith("|")


def test_out_takes_only_a_new_folder_or_an_earlier_trainings(tmp_path):
    files = outputs.claim(tmp_path / "out")
    for path in (files["gif"], tmp_path / "out" / "notes.txt", tmp_path / "checkpoint.pt"):
        path.write_text("old")
    outputs.claim(tmp_path / "out")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["agent.gif", "notes.txt", "run.json"]
    for taken in (tmp_path, tmp_path / "checkpoint.pt"):
        with pytest.raises(BadInput):
            outputs.claim(taken)
    assert (tmp_path / "checkpoint.pt").read_text() == "old"
