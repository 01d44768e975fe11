"""Prove an install: the doctor, the repairs that it calls for, and a training on each backend."""

from __future__ import annotations

from dataclasses import dataclass
from typing import get_args

from rlsetup.cli.flows import repairs
from rlsetup.cli.screen import Screen
from rlsetup.cli.screens import doctor, smoke_train
from rlsetup.doctor.checkup import DoctorReport, regressions, run_doctor
from rlsetup.environment.location import Location
from rlsetup.installer.transaction import Transaction
from rlsetup.journal import Change
from rlsetup.system.errors import Problem
from rlsetup.system.language import _
from rlsetup.training.model import Backend, Result, TrainOptions

_BACKENDS: tuple[Backend, ...] = get_args(Backend)


@dataclass(frozen=True)
class Verification:
    report: DoctorReport
    trainings: tuple[Result, ...] = ()

    @property
    def passed(self) -> bool:
        return len(self.trainings) == len(_BACKENDS) and all(result.passed for result in self.trainings)

    def to_json(self) -> dict[str, object]:
        return {
            "verified": self.passed,
            "findings": [finding.to_json() for finding in self.report.findings],
            "trainings": [result.to_json() for result in self.trainings],
        }


def baseline(screen: Screen, transaction: Transaction) -> DoctorReport | None:
    """What works now, if the job could break anything."""
    if transaction.changes_nothing or not (transaction.kept or transaction.leaving):
        return None
    with screen.working(_("Noting what works now...")):
        return run_doctor(Location(transaction.target.python), machine=transaction.machine)


def verify(
    screen: Screen, transaction: Transaction, change: Change, before: DoctorReport | None, *, yes: bool
) -> Verification:
    """Raises if something that worked `before` is broken now, so that the open change is taken back."""
    screen.say()
    with doctor.unfolding(screen) as show:
        after = run_doctor(Location(transaction.target.python), machine=transaction.machine, on_finding=show)
    after = repairs.repair_after_install(screen, after, transaction.sources, change, yes=yes)
    if before and (broken := regressions(before, after)):
        raise _made_worse(broken[0].summary, Verification(after))
    if after.failures:
        return Verification(after)
    verification = Verification(after, _train(screen, transaction))
    if before and not before.failures and not verification.passed:
        raise _made_worse(_("the training doesn't pass"), verification)
    return verification


def _train(screen: Screen, transaction: Transaction) -> tuple[Result, ...]:
    results = []
    for backend in _BACKENDS:
        screen.say()
        results.append(smoke_train.run_training(screen, transaction.target, TrainOptions(backend=backend)))
        if not results[-1].passed:
            break
    return tuple(results)


def _made_worse(what: str, verification: Verification) -> Problem:
    message = _("The new packages break something that worked: {what}").format(what=what)
    return Problem(message, _("The earlier packages are back."), id="install-reverted", fields=verification.to_json())
