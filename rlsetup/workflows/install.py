"""`rlsetup install`: plan, ask, change, verify."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rlsetup import journal
from rlsetup.accelerators import detection
from rlsetup.accelerators.vendors.accelerator import of_variant
from rlsetup.environment import host, location, pythons
from rlsetup.indexes import catalogue, settings
from rlsetup.indexes.settings import Sources
from rlsetup.installer import apply, destination, from_lock, solver, uv_project
from rlsetup.installer.destination import Destination, EnvLocation
from rlsetup.installer.installed import InstalledPackages
from rlsetup.installer.lock import Lock
from rlsetup.installer.reconcile import Reconciler
from rlsetup.installer.transaction import Transaction
from rlsetup.model.machine import Machine
from rlsetup.model.plan import InstallOptions, Plan
from rlsetup.planning import planner
from rlsetup.projects import indexes
from rlsetup.projects.model import Project
from rlsetup.system.errors import BadInput, Problem
from rlsetup.system.language import _
from rlsetup.workflows import changes, verify
from rlsetup.workflows.ui import UI
from rlsetup.workflows.verify import Verification

Edit = Callable[[journal.Change], None]
Done = tuple[Transaction, Verification | None] | None
"""What was installed, and its verification; None after a dry run."""
_FAILED_TO_FETCH = ("download-failed", "build-failed")


@dataclass(frozen=True)
class Install:
    ui: UI
    options: InstallOptions
    machine: Machine | None = None
    """From a machine file, in the place of detection."""
    lock: Lock | None = None
    mirror: str | None = None
    torch_index: str | None = None
    offline: bool = False
    dry_run: bool = False
    verify: bool = True
    write_pyproject: bool = False
    project: Project | None = None
    agreed: bool = False
    """The user's yes to an earlier plan covers this one."""
    _trial: list[str] = field(default_factory=list, repr=False)
    """The ROCm or XPU variant that this run brings, in the place of no torch or of one that can be had again."""
    _loaded: dict[Path | None, Sources] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if self.lock and self.options != InstallOptions():
            raise BadInput(_("--from fixes every version, so it can't be used with options that choose a build."))
        if self.project and (self.lock or self.write_pyproject or self.options.profile or self.options.nightly):
            raise BadInput(_("--project and -r can't be used with --from, --profile, --nightly or --write-pyproject."))

    def plan_for(self, machine: Machine) -> None:
        """Show the plan for an empty environment on another computer."""
        present = InstalledPackages(machine)
        if self.project:
            plan = self._reconciler(self.project, None).for_another(machine)[1].plan
        elif self.lock or self.offline:
            plan = self._plan_from_tables(present, None)
        else:
            plan = solver.solve(present, self._sources(None), solver.ChangeRequest(self.options)).plan
        assert plan is not None
        self._show(plan)

    def run(self, place: EnvLocation) -> Done:
        """A ROCm or XPU build that can't be had or proved gives way, so that nobody ends worse off for having tried."""
        if not self.dry_run:
            changes.recover(self.ui, place.root)
        machine = self.machine or detection.detect(None)
        try:
            done = self._attempt(place, machine)
            cause = done[1].gpu_failure if done and done[1] and self._trial else ""
        except Problem as problem:
            if not (self._trial and self._is_the_builds_fault(problem)):
                raise
            done, cause = None, problem.message
        if not cause:
            return done
        variant = self._trial.pop()
        setback = _("The {variant} build is given up: {cause}").format(variant=variant, cause=cause)
        self.ui.tell(setback)
        self.ui.note(gave_up={"variant": variant, "cause": cause})
        instead = replace(self.options, accelerator="cuda" if machine.gpus else "cpu", setback=setback)
        return replace(self, options=instead, agreed=True)._attempt(destination.refreshed(place), machine)

    def _is_the_builds_fault(self, problem: Problem) -> bool:
        if problem.id == "install-reverted" or self.options.accelerator:
            return problem.id == "install-reverted"
        names_a_part = re.search(r"rocm|xpu|amd_torch|intel_|onemkl|triton", problem.message)
        return problem.id in ("long-path", "disk-full") or (problem.id in _FAILED_TO_FETCH and bool(names_a_part))

    def _attempt(self, place: EnvLocation, machine: Machine) -> Done:
        if not self.project:
            return self._run(*self._select_python(place, machine, lambda: self._pythons(place, machine)))
        try:
            return self._run_for_a_project(place, machine, lambda: self._pythons(place, machine))
        except Problem as problem:
            if problem.id != "python-missing":
                raise
            others = self._reconciler(self.project, place.root).pythons(machine, second_best=True)
            if not (base := pythons.choose(pythons.find(), others)):
                raise
            self.ui.tell(problem.message)
        self.ui.tell(_("Python {series} is installed, and will do with more departures.").format(series=base.series))
        return self._run_for_a_project(place, machine, lambda: [base.series])

    def _run_for_a_project(self, place: EnvLocation, machine: Machine, series: Callable[[], Sequence[str]]) -> Done:
        attempt = functools.partial(self._run, *self._select_python(place, machine, series))
        return attempt() if self.dry_run else changes.around_failed_builds(self.ui, self._sources(place.root), attempt)

    def _run(self, chosen: Destination, machine: Machine) -> Done:
        self.ui.note(target=chosen.target.to_json())
        if chosen.creator:
            self.ui.tell(chosen.creator.describe())
        elif self.project and machine.python not in (
            best := Reconciler(self.project, self.options, None).pythons(machine)
        ):
            advice = _(
                "This environment has Python {python}, and the code suits {best}. To get that, give --env a new folder."
            )
            self.ui.tell(advice.format(python=machine.python, best=best[0]))
        if host.is_in_onedrive(chosen.target.prefix):
            warning = _("OneDrive will upload this environment's thousands of files. To avoid that, add: --env C:\\rl")
            self.ui.tell(warning)
        if self.dry_run and self.offline:
            self._show(self._plan_from_tables(InstalledPackages.read(chosen.target, machine), chosen.target.prefix))
            return None
        transaction, plan = self._propose(chosen, machine)
        pyproject = None if plan.wanted.project else self._advise_uv_project(transaction, plan)
        if self.dry_run:
            return None
        if (pyproject or not transaction.changes_nothing) and not self.agreed:
            self.ui.confirm(_("Go ahead?"))
        transaction, verification = self._change(chosen, transaction, pyproject)
        self.ui.note(target=transaction.target.to_json(), lock=apply.lock_path(transaction.target))
        self.ui.note(**(verification.to_json() if verification else {}))
        return transaction, verification

    def _sources(self, prefix: Path | None) -> Sources:
        """Loaded once, since pages are remembered with them."""
        if prefix not in self._loaded:
            offline = self.offline or bool(self.lock and self.lock.is_bundle)
            named = indexes.used(self.project) if self.project else None
            self._loaded[prefix] = settings.load(
                mirror=self.mirror, torch_index=self.torch_index, offline=offline, prefix=prefix, of_project=named
            )
        return self._loaded[prefix]

    def _reconciler(self, project: Project, prefix: Path | None) -> Reconciler:
        return Reconciler(project, self.options, None if self.dry_run and self.offline else self._sources(prefix))

    def _pythons(self, place: EnvLocation, machine: Machine) -> Sequence[str]:
        if self.lock:
            return self.lock.pythons(machine)
        if self.project:
            with self.ui.working(_("Choosing the Python...")):
                return self._reconciler(self.project, place.root).pythons(machine)
        return planner.pythons_for(machine, self.options, non_ascii_path=not str(place.root).isascii())

    def _select_python(
        self, place: EnvLocation, machine: Machine, suitable_series: Callable[[], Sequence[str]]
    ) -> tuple[Destination, Machine]:
        """Choose the environment's Python, and describe the machine as that Python meets it."""
        chosen = destination.select_python(place, machine, suitable_series)
        target = chosen.target
        if target.os != machine.os:
            message = _("The machine file describes a {theirs} computer, and this is {ours}.")
            hint = _("Add --dry-run to see its plan, or gather its wheels with rlsetup bundle.")
            raise BadInput(message.format(theirs=machine.os, ours=target.os), hint)
        return chosen, replace(machine, python=target.series, arch=target.arch, glibc=target.glibc)

    def _plan_from_tables(self, present: InstalledPackages, prefix: Path | None) -> Plan:
        if self.lock:
            return self.lock.plan(present.machine)
        if self.project:
            return self._reconciler(self.project, prefix).plan_from_tables(present, prefix)
        return planner.with_ranges(planner.plan(present.machine, self.options, present.situation()))

    def _propose(self, chosen: Destination, machine: Machine) -> tuple[Transaction, Plan]:
        sources = self._sources(chosen.target.prefix)
        with self.ui.working(_("Asking the package sources...")):
            if self.lock:
                transaction = from_lock.prepare(chosen.target, machine, sources, self.lock)
            elif self.project:
                transaction = self._reconciler(self.project, chosen.target.prefix).prepare(chosen.target, machine)
            else:
                transaction = solver.prepare(chosen.target, machine, sources, solver.ChangeRequest(self.options))
        assert transaction.plan is not None
        self._trial.clear()
        if transaction.plan.wanted.accelerator and not self.lock:
            present = InstalledPackages.read(chosen.target, machine)
            if "torch" not in present.irreplaceable and not of_variant(present.variant):
                self._trial.append(transaction.plan.variant)
        self._show(transaction.plan)
        self.ui.show(transaction)
        self.ui.note(changes=transaction.to_json())
        return transaction, transaction.plan

    def _show(self, plan: Plan) -> None:
        self.ui.note(plan=plan.to_json())
        self.ui.show(plan)

    def _change(
        self, chosen: Destination, transaction: Transaction, pyproject: Edit | None
    ) -> tuple[Transaction, Verification | None]:
        """A new environment stays even if its verification fails: there is nothing better to go back to."""
        ui = self.ui
        with contextlib.ExitStack() as stack:
            if chosen.creator:
                with ui.working(_("Making the environment...")):
                    transaction = transaction.in_new(stack.enter_context(destination.made(chosen, transaction.sources)))
            change = stack.enter_context(journal.begin(transaction.target.prefix, "install"))
            before = verify.baseline(ui, transaction) if self.verify and not chosen.creator else None
            changes.carry_out(ui, transaction, change)
            if pyproject:
                pyproject(change)
            if chosen.creator:
                with contextlib.suppress(OSError):  # A convenience isn't worth failing for.
                    location.remember(transaction.target.prefix)
            return transaction, verify.verify(ui, transaction, change, before) if self.verify else None

    def _advise_uv_project(self, transaction: Transaction, plan: Plan) -> Edit | None:
        """Show the lines that keep `uv sync` from undoing this; return the writing of them, if that is wanted."""
        path = uv_project.find(transaction.target.prefix.parent)
        if path is None:
            if self.write_pyproject:
                self.ui.tell(_("This environment belongs to no uv project, so there is no pyproject.toml to write."))
            return None
        folder = catalogue.of(transaction.sources).torch_folder(plan.variant) if "+" in plan.packages["torch"] else None
        url, flat = (folder.url, folder.flat) if folder else (None, False)
        names = {package.name for package in transaction.kept} | {wheel.name for wheel in transaction.wheels}
        own = sorted(filter(catalogue.VENDORS_OWN.fullmatch, names))
        advice = _("`uv sync` would undo this install unless {path} has these lines. --write-pyproject adds them:")
        heading = _("These lines will be merged into {path}:") if self.write_pyproject else advice
        self.ui.tell(heading.format(path=path), uv_project.lines(plan, url, flat=flat, vendors_own=own))
        if not self.write_pyproject:
            return None
        # Once now, to refuse a bad file early, and again then, since it may be edited while the install runs.
        edited = functools.partial(uv_project.edited, path, plan, url, flat=flat, vendors_own=own)
        edited()
        return lambda change: change.write(path, edited().encode())
