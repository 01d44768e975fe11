"""One run of `rlsetup install`: plan, ask, change, verify."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from dataclasses import dataclass

from rlsetup import journal
from rlsetup.builds.model import Plan
from rlsetup.cli.flows import packages
from rlsetup.cli.flows.verification import Verification, baseline, verify
from rlsetup.cli.screen import Screen
from rlsetup.cli.screens import install as screens
from rlsetup.install import apply, destination, uv_project
from rlsetup.install.destination import Destination, Place
from rlsetup.install.job import Job
from rlsetup.install.order import Order
from rlsetup.language import _
from rlsetup.machine.model import Machine
from rlsetup.sources import catalogue
from rlsetup.target import location

Edit = Callable[[journal.Change], None]


@dataclass(frozen=True)
class InstallRun:
    screen: Screen
    order: Order
    dry_run: bool = False
    yes: bool = False
    verify: bool = True
    write_pyproject: bool = False

    def plan_for(self, machine: Machine) -> int:
        self._show(self.order.plan_elsewhere(machine))
        return 0

    def install(self, place: Place) -> int:
        self.screen.target("install", place.root)
        if not self.dry_run and journal.recover(place.root):
            self.screen.say(_("An earlier change was cut short. The packages from before it are back."))
        chosen, machine = self.order.settle(place)
        self.screen.note(target=chosen.target.to_json())
        if chosen.maker:
            self.screen.say(chosen.maker.describe())
        if self.dry_run and self.order.offline:
            self._show(self.order.plan_from_tables(chosen, machine))
            return 0
        with self.screen.working(_("Asking the package sources...")):
            job = self.order.job_for(chosen, machine)
        assert job.plan is not None
        self._show(job.plan)
        screens.show_job(self.screen, job)
        self.screen.note(changes=job.to_json())
        pyproject = self._advise_uv_project(job, job.plan)
        if self.dry_run:
            return 0
        if pyproject or not job.changes_nothing:
            self.screen.confirm(_("Go ahead?"), yes=self.yes)
        return self._conclude(*self._change(chosen, job, pyproject))

    def _show(self, plan: Plan) -> None:
        self.screen.note(plan=plan.to_json())
        screens.show_plan(self.screen, plan)

    def _change(self, chosen: Destination, job: Job, pyproject: Edit | None) -> tuple[Job, Verification | None]:
        """A new environment stays even if its verification fails: there is nothing better to go back to."""
        with contextlib.ExitStack() as stack:
            with self.screen.working(_("Making the environment...")) if chosen.maker else contextlib.nullcontext():
                target = stack.enter_context(destination.made(chosen, job.sources))
            job = job.in_new(target) if chosen.maker else job
            change = stack.enter_context(journal.begin(job.target.prefix, "install"))
            before = baseline(self.screen, job) if self.verify and not chosen.maker else None
            packages.carry_out(self.screen, job, change)
            if pyproject:
                pyproject(change)
            if chosen.maker:
                with contextlib.suppress(OSError):  # A convenience isn't worth failing for.
                    location.remember(job.target.prefix)
            return job, verify(self.screen, job, change, before, yes=self.yes) if self.verify else None

    def _conclude(self, job: Job, verification: Verification | None) -> int:
        self.screen.note(target=job.target.to_json(), lock=apply.lock_path(job.target))
        if verification:
            self.screen.note(**verification.to_json())
        screens.show_ending(self.screen, job, verification.passed if verification else None)
        return 1 if verification and not verification.passed else 0

    def _advise_uv_project(self, job: Job, plan: Plan) -> Edit | None:
        """Show the lines that keep `uv sync` from undoing this; return the writing of them, if that is wanted."""
        path = uv_project.find(job.target.prefix.parent)
        if path is None:
            if self.write_pyproject:
                self.screen.say(_("This environment belongs to no uv project, so there is no pyproject.toml to write."))
            return None
        folder = catalogue.of(job.sources).torch_folder(plan.variant) if "+" in plan.packages["torch"] else None
        url, flat = (folder.url, folder.flat) if folder else (None, False)
        screens.show_uv_lines(self.screen, path, uv_project.lines(plan, url, flat=flat), self.write_pyproject)
        if not self.write_pyproject:
            return None
        # Once now, to refuse a bad file early, and again then, since it may be edited while the install runs.
        edited = functools.partial(uv_project.edited, path, plan, url, flat=flat)
        edited()
        return lambda change: change.write(path, edited().encode())
