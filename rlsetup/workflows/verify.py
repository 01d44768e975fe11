"""Prove an install: the doctor, the repairs that it calls for, and a training on each backend."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from rlsetup.components import project
from rlsetup.doctor import checkup
from rlsetup.doctor.checkup import DoctorReport
from rlsetup.environment.location import Location
from rlsetup.installer.transaction import Transaction
from rlsetup.journal import Change
from rlsetup.model.findings import Finding
from rlsetup.model.remedies import Replan, Require
from rlsetup.system.errors import Problem
from rlsetup.system.language import _
from rlsetup.training.model import Backend, Result, TrainOptions
from rlsetup.workflows import head_start, rounds, training
from rlsetup.workflows.repair import RepairLoop
from rlsetup.workflows.ui import UI


@dataclass(frozen=True)
class Verification:
    report: DoctorReport
    trainings: tuple[Result, ...] = ()
    of_a_project: bool = False
    """Its proofs are among the doctor's findings."""

    @property
    def passed(self) -> bool:
        if self.of_a_project:
            return not self.report.failures
        return bool(self.trainings) and all(result.passed for result in self.trainings)

    @property
    def gpu_failure(self) -> str:
        """What has failed, if another build of torch may cure it."""
        of_torch = (one for one in self.report.failures if one.area in ("gpu", "torch", "torchrl", "torchvision"))
        in_training = (one.failure.reason for one in self.trainings if one.failure)
        return next((f"{one.summary} ({one.id})" for one in of_torch), None) or next(in_training, "")

    def to_json(self) -> dict[str, object]:
        return {
            "verified": self.passed,
            "findings": [finding.to_json() for finding in self.report.findings],
            "trainings": [result.to_json() for result in self.trainings],
        }


def baseline(ui: UI, transaction: Transaction) -> DoctorReport | None:
    """What works now, if the transaction could break anything."""
    if transaction.changes_nothing or not (transaction.kept or transaction.leaving):
        return None
    with ui.working(_("Noting what works now...")):
        return checkup.run_doctor(Location(transaction.target.python), machine=transaction.machine)


def verify(ui: UI, transaction: Transaction, change: Change, before: DoctorReport | None) -> Verification:
    """Raises if something that worked `before` is broken now, so that the open change is taken back."""
    components = transaction.plan.wanted.components if transaction.plan else ()
    of_a_project = bool(transaction.plan and transaction.plan.wanted.project)
    check = functools.partial(_check, transaction, thorough=(*components, project.AREA))
    backends: tuple[Backend, ...] = ("torch", "torchrl") if "torchrl" in components else ("torch",)
    trainings = [] if of_a_project else list(map(TrainOptions, backends))
    on_gpu = bool(transaction.plan and transaction.plan.variant != "cpu")
    with ui.checking() as show:
        report, passed = head_start.check_and_train(
            lambda: check(show), transaction.target, trainings, leaves_the_plan_alone, on_gpu=on_gpu
        )
    loop = RepairLoop(ui, report, lambda before: check(), lambda: transaction.sources, leaves_the_plan_alone)
    loop.run(change)
    after = loop.report
    if any(head_start.affects_training(action.finding) for action in loop.actions):
        passed = {}
    if before and (broken := rounds.regressions(before, after)):
        raise _made_worse(broken[0].summary, Verification(after))
    if after.failures or of_a_project:
        return Verification(after, of_a_project=of_a_project)
    verification = Verification(after, _train(ui, transaction, trainings, passed))
    if before and not before.failures and not verification.passed:
        raise _made_worse(_("the training doesn't pass"), verification)
    return verification


def leaves_the_plan_alone(finding: Finding) -> bool:
    """An install makes only these repairs: the user has just agreed to its versions."""
    optional = isinstance(finding.remedy, Require) and finding.status != "fail"
    return not (optional or isinstance(finding.remedy, Replan))


def _check(
    transaction: Transaction, show: Callable[[Finding], None] = lambda finding: None, *, thorough: Sequence[str]
) -> DoctorReport:
    worded = _as_planned if any(wheel.name == "torch" for wheel in transaction.wheels) else lambda finding: finding
    location, machine = Location(transaction.target.python), transaction.machine
    report = checkup.run_doctor(location, machine=machine, thorough=thorough, on_finding=lambda one: show(worded(one)))
    return replace(report, findings=tuple(map(worded, report.findings)))


def _as_planned(finding: Finding) -> Finding:
    """The plan has just chosen this torch, and said what it lacks. Advice to install again would lead nowhere."""
    if (finding.id, finding.status, finding.remedy) != ("torchrl-extension", "warn", None):
        return finding
    summary = _("prioritized replay isn't available: no TorchRL release is built for this torch")
    return Finding(finding.area, finding.area, "skip", summary)


def _train(
    ui: UI, transaction: Transaction, trainings: Sequence[TrainOptions], passed: Mapping[str, Result]
) -> tuple[Result, ...]:
    results = []
    for options in trainings:
        with ui.training(transaction.target, options) as observer:
            if early := passed.get(options.backend):
                for count in (0, len(early.progress.updates)):
                    observer.progress(replace(early.progress, updates=early.progress.updates[:count]))
                observer.verdict(early)
                observer.finished(early)
            results.append(early or training.train(transaction.target, options, observer))
        if not results[-1].passed:
            break
    return tuple(results)


def _made_worse(what: str, verification: Verification) -> Problem:
    message = _("The new packages break something that worked: {what}").format(what=what)
    return Problem(message, _("The earlier packages are back."), id="install-reverted", fields=verification.to_json())
