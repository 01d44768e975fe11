"""`rlsetup fix` and `fix --undo`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from rlsetup import journal
from rlsetup.doctor import checkup
from rlsetup.doctor.checkup import DoctorReport
from rlsetup.environment.interpreter import prefix_of
from rlsetup.environment.location import Location
from rlsetup.indexes.settings import Sources
from rlsetup.system.language import _
from rlsetup.workflows import changes
from rlsetup.workflows.repair import RepairLoop
from rlsetup.workflows.ui import UI


def fix(
    ui: UI, location: Location, sources: Callable[[Path], Sources], only: str | None, *, dry_run: bool
) -> RepairLoop:
    """Repair every finding that has a remedy, or those with the id `only`."""
    prefix = prefix_of(location)

    def recheck(before: DoctorReport) -> DoctorReport:
        return checkup.run_doctor(location, machine=before.machine if before.target else None)

    with changes.telling_of_saved_files(ui, prefix):
        if not dry_run:
            changes.recover(ui, prefix)
        loop = RepairLoop(
            ui, _check(ui, location), recheck, lambda: sources(prefix), lambda found: only in (None, found.id)
        )
        ui.note(actions=[action.to_json() for planned in loop.pending() for action in planned])
        if dry_run:
            loop.preview()
        elif loop.pending():
            with journal.begin(prefix, "fix") as change:
                loop.run(change)
    ui.note(**loop.report.to_json(), actions=[action.to_json() for action in loop.actions])
    return loop


def undo(ui: UI, location: Location, *, dry_run: bool) -> DoctorReport:
    if changes.take_back(ui, prefix_of(location), "fix", dry_run=dry_run):
        outcome = "planned" if dry_run else "undone"
        ui.note(actions=[{"id": "undo", "description": "Take back the last fix", "outcome": outcome, "note": ""}])
    else:
        ui.tell(_("There is no fix to take back."))
    return _check(ui, location)


def _check(ui: UI, location: Location) -> DoctorReport:
    with ui.working(_("Running the checks...")):
        report = checkup.run_doctor(location)
    ui.note(**report.to_json())
    return report
