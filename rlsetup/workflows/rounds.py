"""Plan repairs in rounds, and judge each round by the doctor's report that follows it. Pure."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from enum import IntEnum

from rlsetup.doctor.checkup import DoctorReport
from rlsetup.installer.solver import ChangeRequest
from rlsetup.model.findings import Finding
from rlsetup.model.plan import InstallOptions
from rlsetup.model.remedies import Reinstall, Remedy, Replan, Require, SoftwareOpenGL
from rlsetup.planning import simulator
from rlsetup.workflows.actions import Action, Outcome

Round = tuple[Action, ...]
"""Repairs of one means, which are agreed to, made and tested together."""


class Means(IntEnum):
    """From the lightest to the heaviest."""

    FILES = 1
    PACKAGES = 2
    SOFTWARE_OPENGL = 3


def means_of(remedy: Remedy) -> Means:
    if isinstance(remedy, Replan | Reinstall | Require):
        return Means.PACKAGES
    return Means.SOFTWARE_OPENGL if isinstance(remedy, SoftwareOpenGL) else Means.FILES


def plan(findings: Iterable[Finding], tried: Collection[Remedy] = ()) -> list[Round]:
    """Failures come before warnings, so that an optional repair that goes wrong never takes a needed one with it."""

    def rank(action: Action) -> tuple[bool, Means]:
        return action.finding.status != "fail", means_of(action.remedy)

    possible = sorted((Action(one, one.remedy) for one in findings if one.remedy and one.remedy not in tried), key=rank)
    first_of_each: dict[Remedy, Action] = {}
    for action in possible:
        first_of_each.setdefault(action.remedy, action)
    return [tuple(actions) for _rank, actions in itertools.groupby(first_of_each.values(), rank)]


def request_for(actions: Round, *, cpu_chosen: bool) -> ChangeRequest:
    """One request to the installer for all of a round's package repairs. Only a Replan may move the stack."""
    remedies = [action.remedy for action in actions]
    replans = [remedy for remedy in remedies if isinstance(remedy, Replan)]
    requires = [remedy for remedy in remedies if isinstance(remedy, Require)]
    reinstalls = [remedy for remedy in remedies if isinstance(remedy, Reinstall)]
    unfit = tuple(name for remedy in replans for name in remedy.replace)
    return ChangeRequest(
        options=InstallOptions(cpu=cpu_chosen, repair=True) if {*unfit} - {*simulator.NAMES} else None,
        replace=unfit,
        reinstall=tuple(name for remedy in reinstalls for name in remedy.packages),
        revert=tuple(path for remedy in reinstalls for path in remedy.revert),
        requirements=tuple(line for remedy in requires for line in remedy.requirements),
        remove=tuple(name for remedy in requires for name in remedy.remove),
    )


def judge(actions: Round, before: DoctorReport, after: DoctorReport) -> Round:
    """The round with its outcomes. Unless one of them helped, it is to be taken back."""
    if broken := regressions(before, after):
        return ended(actions, "rolled-back", broken[0].summary)
    return tuple(replace(action, outcome=_outcome(action, before, after)) for action in actions)


def ended(actions: Round, outcome: Outcome, note: str = "") -> Round:
    return tuple(replace(action, outcome=outcome, note=note) for action in actions)


def unresolved(findings: Sequence[Finding], actions: Sequence[Action], only: str | None) -> list[Finding]:
    """What keeps `fix` from succeeding: any failure or, given an id, that problem and failures where it was.

    In a dry run, a finding whose repair can be made counts as repaired.
    """
    planned = [action.remedy for action in actions if action.outcome == "planned"]
    findings = [finding for finding in findings if finding.remedy not in planned]
    if only is None:
        return [finding for finding in findings if finding.status == "fail"]
    areas = {action.finding.area for action in actions}
    return [
        finding
        for finding in findings
        if (finding.is_problem and finding.id == only) or (finding.status == "fail" and finding.area in areas)
    ]


def _outcome(action: Action, before: DoctorReport, after: DoctorReport) -> Outcome:
    fault = action.finding
    there = [finding for finding in after.findings if finding.area == fault.area]
    if any(one.id == fault.id and (one.summary == fault.summary or one.remedy == fault.remedy) for one in there):
        return "ineffective"
    # A check that failed and now only warns has been repaired. One warning in place of another has not.
    serious = ("fail",) if fault.status == "fail" else ("fail", "warn")
    return "uncovered" if any(one.status in serious and one not in before.findings for one in there) else "repaired"


def regressions(before: DoctorReport, after: DoctorReport) -> tuple[Finding, ...]:
    """The problems of `after` that break something that worked `before`. A change that brings any is rolled back.

    A failure that an earlier one only hid is none of them. Nor is a warning, unless rendering has stopped working.
    """
    known = {(finding.id, finding.area, status) for finding in before.findings for status in (finding.status, "warn")}
    new = [one for one in after.findings if one.is_problem and (one.id, one.area, one.status) not in known]
    worked = _working_areas(before)
    lost = worked - _working_areas(after)
    # What depends on a failure is skipped, so the failure itself may be in an area that never worked.
    knocked_out = any(finding.status == "skip" and finding.area in lost for finding in after.findings)
    return tuple(
        finding
        for finding in new
        if (finding.status == "fail" and (finding.area in worked or knocked_out))
        or (finding.area == "rendering" and "rendering" in lost)
    )


def _working_areas(report: DoctorReport) -> set[str]:
    """A CPU build beside a GPU works too, although it has no healthy line."""
    on_the_cpu = ("torch-cpu-build", "cuda-build-replaced")
    return {
        found.area
        for found in report.findings
        if found.status == "ok" or (found.id in on_the_cpu and found.status == "warn")
    }
