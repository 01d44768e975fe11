"""Make repairs in front of the user: show, ask, act, examine again. `fix` and `install` both do."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass, field

from rlsetup.cli.flows import packages
from rlsetup.cli.screen import Screen
from rlsetup.cli.screens import downloads
from rlsetup.cli.screens import fix as fix_screen
from rlsetup.cli.screens.install import show_transaction, show_warnings
from rlsetup.doctor.checkup import DoctorReport, run_doctor
from rlsetup.environment import cpu_choice
from rlsetup.environment.location import Location
from rlsetup.indexes.settings import Sources
from rlsetup.installer import file_repairs, opengl, solver
from rlsetup.journal import Change
from rlsetup.model.findings import Finding
from rlsetup.model.remedies import Replan, Require
from rlsetup.system import errors
from rlsetup.system.errors import BadInput, Problem
from rlsetup.system.language import _
from rlsetup.workflows import rounds
from rlsetup.workflows.actions import Action
from rlsetup.workflows.rounds import Means, Round

Work = Callable[[Change], None]

_MOST_ROUNDS = 10


def repair_after_install(
    screen: Screen, report: DoctorReport, sources: Sources, change: Change, *, yes: bool
) -> DoctorReport:
    """Make the repairs that an install's own verification calls for, and return how things stand then."""
    if report.target is None:
        return report

    def leaves_the_plan_alone(finding: Finding) -> bool:
        optional = isinstance(finding.remedy, Require) and finding.status != "fail"
        return not (optional or isinstance(finding.remedy, Replan))

    location = Location(report.target.python, report.target.origin)
    session = Session(screen, location, report, lambda: sources, leaves_the_plan_alone)
    session.repair(change, yes=yes)
    return session.report


@dataclass
class Session:
    """The repairs of one run. `report` always tells how things stand, and `actions` what has been tried."""

    screen: Screen
    location: Location
    report: DoctorReport
    sources: Callable[[], Sources]
    """Called only for a download, so that a broken pip.ini doesn't stop the other repairs."""
    wanted: Callable[[Finding], bool]
    actions: list[Action] = field(default_factory=list)

    def pending(self) -> list[Round]:
        return rounds.plan(filter(self.wanted, self.report.findings), [action.remedy for action in self.actions])

    def preview(self) -> None:
        for planned in self.pending():
            try:
                self._prepare(planned)
            except Problem as obstacle:
                planned = self._failed(planned, obstacle)
            self.actions += planned

    def repair(self, change: Change, *, yes: bool) -> None:
        """One round at a time, because each repair can uncover the next fault."""
        for _number in range(_MOST_ROUNDS):
            if not (pending := self.pending()):
                return
            earlier_steps = len(change.steps)
            done = self._attempt(pending[0], change, yes)
            if not any(action.helped for action in done):
                change.roll_back_to(earlier_steps)
            fix_screen.show_outcomes(self.screen, done)
            self.actions += done

    def _attempt(self, planned: Round, change: Change, yes: bool) -> Round:
        try:
            work = self._prepare(planned)
            if work is None:
                return rounds.ended(planned, "failed", _("The package sources offer nothing that fits better."))
            if not self.screen.agrees(_("Go ahead?"), yes=yes):
                return rounds.ended(planned, "declined")
            work(change)
        except BadInput:
            raise
        except Problem as obstacle:
            return self._failed(planned, obstacle)
        except OSError as error:
            return self._failed(planned, errors.from_os_error(error))
        with self.screen.working(_("Checking again...")):
            after = run_doctor(self.location, machine=self.report.machine if self.report.target else None)
        done = rounds.judge(planned, self.report, after)
        if any(action.helped for action in done):
            self.report = after
        return done

    def _prepare(self, planned: Round) -> Work | None:
        """Show exactly what a round will do, and return the doing of it; None if it would change nothing."""
        fix_screen.show_round(self.screen, planned)
        means = rounds.means_of(planned[0].remedy)
        if means is Means.FILES:
            return functools.partial(self._change_files, planned)
        return self._prepare_packages(planned) if means is Means.PACKAGES else self._prepare_opengl()

    def _change_files(self, planned: Round, change: Change) -> None:
        for action in planned:
            file_repairs.apply(action.remedy, self.report.target, change)

    def _prepare_packages(self, planned: Round) -> Work | None:
        target, machine = self.report.target, self.report.machine
        assert target is not None
        request = rounds.request_for(planned, cpu_chosen=cpu_choice.was_chosen(target.prefix))
        with self.screen.working(_("Asking the package sources...")):
            prepared = solver.prepare(target, machine, self.sources(), request)
        if prepared.changes_nothing:
            return None
        show_warnings(self.screen, prepared.plan.warnings if prepared.plan else ())
        show_transaction(self.screen, prepared)
        return functools.partial(packages.carry_out, self.screen, prepared)

    def _prepare_opengl(self) -> Work:
        target, sources = self.report.target, self.sources()
        assert target is not None
        with self.screen.working(_("Asking the package sources...")):
            wheel = opengl.find(self.report.machine, sources)
        fix_screen.show_opengl_source(self.screen, wheel)
        return lambda change: opengl.install(downloads.fetch(self.screen, [wheel], sources)[0].path, target, change)

    def _failed(self, planned: Round, obstacle: Problem) -> Round:
        self.screen.problem(obstacle)
        return rounds.ended(planned, "failed", obstacle.message)
