"""An install's trainings share a process beside the doctor, and count only while they tell how things stand."""

from types import SimpleNamespace
from unittest import mock

import pytest

from rlsetup.doctor.checkup import DoctorReport
from rlsetup.environment import interpreter
from rlsetup.environment.location import Location
from rlsetup.model.findings import Finding
from rlsetup.model.remedies import SetVariable
from rlsetup.training import smoke
from rlsetup.training.gpu import Doctor
from rlsetup.training.model import Progress, TrainOptions
from rlsetup.workflows import repair, training, verify

RENDERER = Finding("no-display", "rendering", "warn", "", remedy=SetVariable("MUJOCO_GL", "egl"))
HIDDEN_GPU = Finding("gpu-hidden", "torch", "warn", "", remedy=SetVariable("CUDA_VISIBLE_DEVICES", None))
WORKS = Finding("torch", "torch", "ok", "")


def result_of(options, passed=True):
    return SimpleNamespace(request=options, passed=passed, progress=Progress(options.settings()))


@pytest.mark.parametrize(
    ("faults", "early", "run_alone"),
    [
        ([], [True, True], []),
        ([], [True, False], ["torchrl"]),
        ([RENDERER], [True, True], []),
        ([HIDDEN_GPU], [True, True], ["torch", "torchrl"]),
        ([RENDERER, HIDDEN_GPU], [True, True], ["torch", "torchrl"]),
    ],
    ids=["healthy", "one failed", "a renderer is chosen", "another repair", "the first uncovers another"],
)
def test_which_trainings_are_run_again(monkeypatch, faults, early, run_alone):
    reports = iter(
        [*(DoctorReport(None, None, (WORKS, fault)) for fault in faults), DoctorReport(None, None, (WORKS,))]
    )
    transaction, alone = mock.MagicMock(wheels=()), []
    transaction.plan.variant = "cpu"
    transaction.plan.wanted = SimpleNamespace(components=("torch", "torchrl"), project=None)
    monkeypatch.setattr(verify.checkup, "run_doctor", lambda *arguments, **options: next(reports))
    monkeypatch.setattr(repair.file_repairs, "apply", lambda *arguments: None)
    monkeypatch.setattr(smoke, "train_together", lambda target, both, doctor: list(map(result_of, both, early)))
    monkeypatch.setattr(training, "train", lambda target, one, observer: alone.append(one.backend) or result_of(one))
    assert verify.verify(mock.MagicMock(), transaction, mock.MagicMock(), None).passed
    assert alone == run_alone


@pytest.mark.slow
def test_a_crash_in_torchrl_leaves_the_plain_trainings_verdict(native):
    stack = native.clone()
    (stack.site_packages / "torchrl" / "__init__.py").unlink()
    (stack.site_packages / "torchrl" / "__init__.py").write_text("import os; os._exit(9)")
    both = [TrainOptions(backend, "cpu") for backend in ("torch", "torchrl")]
    plain, crashed = smoke.train_together(interpreter.describe(Location(stack.python)), both, Doctor(tuple))
    assert plain.passed and "exit status 9" in crashed.failure.reason
