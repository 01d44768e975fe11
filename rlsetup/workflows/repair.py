"""The one repair loop: show a round of repairs, ask, act, check again, and take back what didn't help."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass, field

from rlsetup.doctor.checkup import DoctorReport
from rlsetup.environment import stored_spec
from rlsetup.indexes.settings import Sources
from rlsetup.installer import file_repairs, opengl, solver
from rlsetup.journal import Change
from rlsetup.model.findings import Finding
from rlsetup.system import errors
from rlsetup.system.errors import BadInput, Problem
from rlsetup.system.language import _
from rlsetup.workflows import changes, rounds
from rlsetup.workflows.actions import Action
from rlsetup.workflows.rounds import Means, Round
from rlsetup.workflows.ui import UI

Work = Callable[[Change], None]

_MOST_ROUNDS = 10


@dataclass
class RepairLoop:
    """`report` always tells how things stand, and `actions` what has been tried."""

    ui: UI
    report: DoctorReport
    recheck: Callable[[DoctorReport], DoctorReport]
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

    def run(self, change: Change) -> None:
        """One round at a time, because each repair can uncover the next fault."""
        for _number in range(_MOST_ROUNDS):
            if not (pending := self.pending()):
                return
            earlier_steps = len(change.steps)
            done = self._attempt(pending[0], change)
            if not any(action.helped for action in done):
                change.roll_back_to(earlier_steps)
            for action in done:
                self.ui.show(action)
            self.actions += done

    def _attempt(self, planned: Round, change: Change) -> Round:
        try:
            work = self._prepare(planned)
            if work is None:
                return rounds.ended(planned, "failed", _("The package sources offer nothing that fits better."))
            if not self.ui.agrees(_("Go ahead?")):
                return rounds.ended(planned, "declined")
            work(change)
        except BadInput:
            raise
        except (Problem, OSError) as obstacle:
            return self._failed(planned, errors.as_problem(obstacle))
        with self.ui.working(_("Checking again...")):
            after = self.recheck(self.report)
        done = rounds.judge(planned, self.report, after)
        if any(action.helped for action in done):
            self.report = after
        return done

    def _prepare(self, planned: Round) -> Work | None:
        """Show exactly what a round will do, and return the doing of it; None if it would change nothing."""
        for action in planned:
            self.ui.show(action)
        means = rounds.means_of(planned[0].remedy)
        if means is Means.FILES:
            return functools.partial(self._change_files, planned)
        return self._prepare_packages(planned) if means is Means.PACKAGES else self._prepare_opengl()

    def _change_files(self, planned: Round, change: Change) -> None:
        for action in planned:
            file_repairs.apply(action.remedy, self.report.target, change)

    def _prepare_packages(self, planned: Round) -> Work | None:
        target = self.report.target
        assert target is not None
        request = rounds.request_for(planned, cpu_chosen=stored_spec.cpu_was_chosen(target.prefix))
        with self.ui.working(_("Asking the package sources...")):
            transaction = solver.prepare(target, self.report.machine, self.sources(), request)
        if transaction.changes_nothing:
            return None
        for warning in transaction.plan.warnings if transaction.plan else ():
            self.ui.tell(warning)
        self.ui.show(transaction)
        return functools.partial(changes.carry_out, self.ui, transaction)

    def _prepare_opengl(self) -> Work:
        target, sources = self.report.target, self.sources()
        assert target is not None
        with self.ui.working(_("Asking the package sources...")):
            wheel = opengl.find(self.report.machine, sources)
        size = f" ({wheel.size / 1e6:.0f} MB)" if wheel.size else ""
        words = _("It is one file out of Qt's wheel {wheel}. Qt itself isn't installed.")
        self.ui.tell(words.format(wheel=f"{wheel.name} {wheel.version}{size}"))
        return lambda change: opengl.install(changes.fetch(self.ui, [wheel], sources)[0].path, target, change)

    def _failed(self, planned: Round, obstacle: Problem) -> Round:
        self.ui.show(obstacle)
        return rounds.ended(planned, "failed", obstacle.message)
