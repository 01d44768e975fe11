"""A smoke training, with the doctor at hand to say why one fails."""

from __future__ import annotations

from typing import Protocol

from rlsetup.environment.interpreter import Target
from rlsetup.environment.location import Location
from rlsetup.model.findings import Finding
from rlsetup.training import smoke
from rlsetup.training.gpu import Doctor
from rlsetup.training.model import Progress, Result, TrainOptions


class Observer(Protocol):
    def progress(self, progress: Progress) -> None: ...

    def verdict(self, result: Result) -> None:
        """Called before any rendering, which takes its time and can't change the verdict."""

    def finished(self, result: Result) -> None: ...


def train(target: Target, options: TrainOptions, observer: Observer) -> Result:
    def findings() -> tuple[Finding, ...]:
        from rlsetup.doctor import checkup  # A healthy run never asks, and needn't wait for the import.

        return checkup.run_doctor(Location(target.python, target.origin)).findings

    result = smoke.train(target, options, Doctor(findings), observer.progress, observer.verdict)
    observer.finished(result)
    return result
