"""One run of `rlsetup install`: plan, ask, change, verify."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from dataclasses import dataclass

from rlsetup import journal
from rlsetup.cli.flows import packages
from rlsetup.cli.flows.verification import Verification, baseline, verify
from rlsetup.cli.screen import Screen
from rlsetup.cli.screens import install as screens
from rlsetup.environment import location
from rlsetup.indexes import catalogue
from rlsetup.installer import apply, destination, uv_project
from rlsetup.installer.destination import Destination, EnvLocation
from rlsetup.installer.transaction import Transaction
from rlsetup.model.machine import Machine
from rlsetup.model.plan import Plan
from rlsetup.system.language import _
from rlsetup.workflows.install_request import InstallRequest

Edit = Callable[[journal.Change], None]


@dataclass(frozen=True)
class InstallRun:
    screen: Screen
    order: InstallRequest
    dry_run: bool = False
    yes: bool = False
    verify: bool = True
    write_pyproject: bool = False

    def plan_for(self, machine: Machine) -> int:
        self._show(self.order.plan_elsewhere(machine))
        return 0

    def install(self, place: EnvLocation) -> int:
        self.screen.target("install", place.root)
        if not self.dry_run and journal.recover(place.root):
            self.screen.say(_("An earlier change was cut short. The packages from before it are back."))
        chosen, machine = self.order.select_python(place)
        self.screen.note(target=chosen.target.to_json())
        if chosen.creator:
            self.screen.say(chosen.creator.describe())
        if self.dry_run and self.order.offline:
            self._show(self.order.plan_from_tables(chosen, machine))
            return 0
        with self.screen.working(_("Asking the package sources...")):
            transaction = self.order.transaction_for(chosen, machine)
        assert transaction.plan is not None
        self._show(transaction.plan)
        screens.show_transaction(self.screen, transaction)
        self.screen.note(changes=transaction.to_json())
        pyproject = self._advise_uv_project(transaction, transaction.plan)
        if self.dry_run:
            return 0
        if pyproject or not transaction.changes_nothing:
            self.screen.confirm(_("Go ahead?"), yes=self.yes)
        return self._conclude(*self._change(chosen, transaction, pyproject))

    def _show(self, plan: Plan) -> None:
        self.screen.note(plan=plan.to_json())
        screens.show_plan(self.screen, plan)

    def _change(
        self, chosen: Destination, transaction: Transaction, pyproject: Edit | None
    ) -> tuple[Transaction, Verification | None]:
        """A new environment stays even if its verification fails: there is nothing better to go back to."""
        with contextlib.ExitStack() as stack:
            with self.screen.working(_("Making the environment...")) if chosen.creator else contextlib.nullcontext():
                target = stack.enter_context(destination.made(chosen, transaction.sources))
            transaction = transaction.in_new(target) if chosen.creator else transaction
            change = stack.enter_context(journal.begin(transaction.target.prefix, "install"))
            before = baseline(self.screen, transaction) if self.verify and not chosen.creator else None
            packages.carry_out(self.screen, transaction, change)
            if pyproject:
                pyproject(change)
            if chosen.creator:
                with contextlib.suppress(OSError):  # A convenience isn't worth failing for.
                    location.remember(transaction.target.prefix)
            return transaction, verify(self.screen, transaction, change, before, yes=self.yes) if self.verify else None

    def _conclude(self, transaction: Transaction, verification: Verification | None) -> int:
        self.screen.note(target=transaction.target.to_json(), lock=apply.lock_path(transaction.target))
        if verification:
            self.screen.note(**verification.to_json())
        screens.show_ending(self.screen, transaction, verification.passed if verification else None)
        return 1 if verification and not verification.passed else 0

    def _advise_uv_project(self, transaction: Transaction, plan: Plan) -> Edit | None:
        """Show the lines that keep `uv sync` from undoing this; return the writing of them, if that is wanted."""
        path = uv_project.find(transaction.target.prefix.parent)
        if path is None:
            if self.write_pyproject:
                self.screen.say(_("This environment belongs to no uv project, so there is no pyproject.toml to write."))
            return None
        folder = catalogue.of(transaction.sources).torch_folder(plan.variant) if "+" in plan.packages["torch"] else None
        url, flat = (folder.url, folder.flat) if folder else (None, False)
        screens.show_uv_lines(self.screen, path, uv_project.lines(plan, url, flat=flat), self.write_pyproject)
        if not self.write_pyproject:
            return None
        # Once now, to refuse a bad file early, and again then, since it may be edited while the install runs.
        edited = functools.partial(uv_project.edited, path, plan, url, flat=flat)
        edited()
        return lambda change: change.write(path, edited().encode())
