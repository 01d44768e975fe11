"""An install's trainings, begun beside its doctor: all three spend most of their time importing torch on one core."""

from __future__ import annotations

import concurrent.futures
import contextlib
import functools
from collections.abc import Callable, Sequence

import psutil

from rlsetup.doctor.checkup import DoctorReport
from rlsetup.environment.interpreter import Target
from rlsetup.model.findings import Finding
from rlsetup.system import background, process
from rlsetup.training import smoke
from rlsetup.training.gpu import Doctor
from rlsetup.training.model import Result, TrainOptions

# A process that runs out of memory fails in ways that would be blamed on the stack.
_BYTES_FOR_A_PROCESS = {False: 700_000_000, True: 3_500_000_000}


def check_and_train(
    check: Callable[[], DoctorReport],
    target: Target,
    trainings: Sequence[TrainOptions],
    repairs: Callable[[Finding], bool],
    *,
    on_gpu: bool,
) -> tuple[DoctorReport, dict[str, Result]]:
    """The report, and the trainings that count, by backend: those that passed, if nothing is to be repaired."""
    findings: concurrent.futures.Future[Sequence[Finding]] = concurrent.futures.Future()
    room = psutil.virtual_memory().available // _BYTES_FOR_A_PROCESS[on_gpu] - 1
    train = functools.partial(smoke.train, target, doctor=Doctor(findings.result))
    begun = [background.start(functools.partial(train, options)) for options in trainings[: max(0, room)]]
    try:
        report = check()
        findings.set_result(report.findings)
        if report.failures or any(finding.remedy and repairs(finding) for finding in report.findings):
            return report, {}
        results = map(background.result, begun)
        return report, {result.request.backend: result for result in results if result.passed}
    finally:
        # A repair or a rollback may follow, and a trainer would hold the files that it has to move.
        with contextlib.suppress(concurrent.futures.InvalidStateError):
            findings.set_result(())
        while concurrent.futures.wait(begun, timeout=0.1).not_done:
            process.end_all()
