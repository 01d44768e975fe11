"""An install's trainings, begun beside its doctor: both spend most of their time importing torch on one core."""

from __future__ import annotations

import concurrent.futures
import contextlib
from collections.abc import Callable, Sequence

import psutil

from rlsetup.doctor.checkup import DoctorReport
from rlsetup.environment.interpreter import Target
from rlsetup.model.findings import Finding
from rlsetup.model.remedies import SetVariable, SoftwareOpenGL
from rlsetup.system import background, process
from rlsetup.training import smoke
from rlsetup.training.gpu import Doctor
from rlsetup.training.model import Result, TrainOptions

# For two processes. One that runs out of memory fails in ways that would be blamed on the stack.
_BYTES_NEEDED = {False: 1_400_000_000, True: 7_000_000_000}


def check_and_train(
    check: Callable[[], DoctorReport],
    target: Target,
    trainings: Sequence[TrainOptions],
    repairs: Callable[[Finding], bool],
    *,
    on_gpu: bool,
) -> tuple[DoctorReport, dict[str, Result]]:
    """The report, and the trainings that passed, by backend. Any other is left to be run in a process of its own."""
    if not trainings or psutil.virtual_memory().available < _BYTES_NEEDED[on_gpu]:
        return check(), {}
    findings: concurrent.futures.Future[Sequence[Finding]] = concurrent.futures.Future()
    begun = background.start(lambda: smoke.train_together(target, trainings, Doctor(findings.result)))
    try:
        report = check()
        findings.set_result(report.findings)
        if report.failures or any(repairs(finding) and affects_training(finding) for finding in report.findings):
            return report, {}
        return report, {result.request.backend: result for result in background.result(begun) if result.passed}
    finally:
        # A repair or a rollback may follow, and a trainer would hold the files that it has to move.
        with contextlib.suppress(concurrent.futures.InvalidStateError):
            findings.set_result(())
        while concurrent.futures.wait([begun], timeout=0.1).not_done:
            process.end_all()


def affects_training(finding: Finding) -> bool:
    """Whether its repair outdates a training. A training draws nothing, so a choice of renderer doesn't."""
    chooses_a_renderer = finding.area == "rendering" and isinstance(finding.remedy, SetVariable | SoftwareOpenGL)
    return finding.remedy is not None and not chooses_a_renderer
