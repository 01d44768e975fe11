"""The course of `rlsetup fix` and of `fix --undo`."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from pathlib import Path

from rlsetup import journal
from rlsetup.cli.flows.repairs import Session
from rlsetup.cli.flows.undo import take_back, telling_of_saved_files
from rlsetup.cli.screen import Screen
from rlsetup.cli.screens import doctor
from rlsetup.cli.screens import fix as fix_screen
from rlsetup.doctor.checkup import DoctorReport, run_doctor
from rlsetup.environment.interpreter import prefix_of
from rlsetup.environment.location import Location
from rlsetup.indexes import settings
from rlsetup.system.language import _
from rlsetup.workflows import rounds


@dataclass(frozen=True)
class Choices:
    only: str | None
    dry_run: bool
    yes: bool
    mirror: str | None
    torch_index: str | None


def repair(screen: Screen, location: Location, choices: Choices) -> int:
    prefix = prefix_of(location)
    with telling_of_saved_files(screen, prefix):
        return _repair(screen, location, prefix, choices)


def _repair(screen: Screen, location: Location, prefix: Path, choices: Choices) -> int:
    if not choices.dry_run and journal.recover(prefix):
        screen.say(_("An earlier change was cut short. The packages from before it are back."))
    report = _examine(screen, location)
    sources = functools.partial(settings.load, mirror=choices.mirror, torch_index=choices.torch_index, prefix=prefix)
    session = Session(screen, location, report, sources, lambda finding: choices.only in (None, finding.id))
    if session.pending() and choices.dry_run:
        return _preview(session, choices.only)
    if pending := session.pending():
        screen.note(actions=[action.to_json() for planned in pending for action in planned])
        with journal.begin(prefix, "fix") as change:
            session.repair(change, yes=choices.yes)
    screen.note(**session.report.to_json(), actions=[action.to_json() for action in session.actions])
    findings = session.report.findings
    succeeded = not rounds.unresolved(findings, session.actions, choices.only)
    named = ["--python", str(location.python)] if location.origin == "named" else []
    fix_screen.conclude(
        screen, findings, session.actions, succeeded=succeeded, undo=["rlsetup", "fix", "--undo", *named]
    )
    return 0 if succeeded else 1


def undo(screen: Screen, location: Location, *, dry_run: bool, yes: bool) -> None:
    if take_back(screen, prefix_of(location), "fix", dry_run=dry_run, yes=yes):
        outcome = "planned" if dry_run else "undone"
        screen.note(actions=[{"id": "undo", "description": "Take back the last fix", "outcome": outcome, "note": ""}])
    else:
        screen.say(_("There is no fix to take back."), style="bold")
    doctor.show(screen, _examine(screen, location).findings)


def _preview(session: Session, only: str | None) -> int:
    """Succeeds if every failure has a repair that can be made."""
    session.preview()
    session.screen.note(actions=[action.to_json() for action in session.actions])
    covered = [action.remedy for action in session.actions if action.outcome == "planned"]
    problems = rounds.unresolved(session.report.findings, session.actions, only)
    left = [finding for finding in problems if finding.remedy not in covered]
    session.screen.say()
    doctor.show(session.screen, left)
    session.screen.say(_("This was a dry run, so nothing was changed."), style="bold")
    return 1 if left else 0


def _examine(screen: Screen, location: Location) -> DoctorReport:
    with screen.working(_("Running the checks...")):
        report = run_doctor(location)
    screen.note(**report.to_json())
    return report
