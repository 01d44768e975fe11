"""Never a silent CPU: decide whether a training may run without the GPU, and say why it did."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Sequence

from rlsetup.accelerators import detection
from rlsetup.accelerators.vendors import cards
from rlsetup.environment import stored_spec
from rlsetup.environment.interpreter import Target
from rlsetup.model.findings import Finding
from rlsetup.model.machine import Machine
from rlsetup.system import background
from rlsetup.system.language import _
from rlsetup.training.model import Failure

_AREAS: tuple[str, ...] = ("gpu", "torch")
_MISFITS = ("no-kernel-image", "driver-too-old")


class Doctor:
    """Asks for the findings at most once, and only when they are wanted: that takes seconds."""

    def __init__(self, findings: Callable[[], Sequence[Finding]]) -> None:
        self._findings = functools.cache(findings)

    def failures(self, areas: Collection[str]) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.problems(areas) if finding.status == "fail")

    def problems(self, areas: Collection[str]) -> tuple[Finding, ...]:
        """Warnings too."""
        return tuple(found for found in self._findings() if found.area in areas and found.is_problem)


class GpuGuard:
    """Whether another build could use the GPU is the doctor's to judge, so that the two commands always agree."""

    def __init__(self, target: Target, wanted: str, doctor: Doctor) -> None:
        self._target, self._wanted, self._doctor = target, wanted, doctor
        # It runs while the trainer imports torch, so it costs no time.
        self._machine = background.start(lambda: detection.detect(target)) if wanted == "auto" else None

    def objection_to_cpu(self) -> Failure | None:
        if self._wanted != "auto" or self._has_no_gpu() or stored_spec.cpu_was_chosen(self._target.prefix):
            return None
        if not (findings := self._doctor.failures(_AREAS)):
            return None
        reason = _("PyTorch can't use a GPU here, and a pass on the CPU would hide that.")
        return Failure("stack", reason, _("To train on the CPU all the same, add --device cpu."), findings)

    def allows_retreat(self) -> bool:
        """After the first kernel failed on a GPU: whether no build could do better, which the doctor only warns of."""
        if self._wanted != "auto" or self._doctor.failures(_AREAS):
            return False
        return any(finding.id in _MISFITS for finding in self._doctor.problems(_AREAS))

    def why_untested(self) -> str:
        if self._wanted != "auto":
            return _("No GPU was tested: the CPU was asked for.")
        if self._has_no_gpu():
            usable = (card.why_unused() for card in cards.of(self._detected()) if card.supported)
            return " ".join([_("No GPU was tested: this machine has no NVIDIA GPU."), *usable])
        if stored_spec.cpu_was_chosen(self._target.prefix):
            return _("No GPU was tested: this environment has the CPU build on purpose.")
        if self._detected().driver_state == "failed":
            return _("No GPU was tested, and whether there is one is unknown: the driver didn't answer.")
        causes = "; ".join(finding.summary for finding in self._doctor.problems(_AREAS))
        return _("No GPU was tested: PyTorch can't use it. {causes}").format(causes=causes).strip()

    def _has_no_gpu(self) -> bool:
        spec = stored_spec.load(self._target.prefix)
        has_its_card = spec and spec.accelerator and cards.of(self._detected(), spec.accelerator)
        return self._detected().driver_state == "no-gpu" and not has_its_card

    def _detected(self) -> Machine:
        assert self._machine is not None
        return background.result(self._machine)
