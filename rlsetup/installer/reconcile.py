"""Settle a project's wishes against what the package sources have: solve, give way or learn, and solve again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

from rlsetup.environment import needs
from rlsetup.environment.interpreter import Target
from rlsetup.indexes import catalogue, web
from rlsetup.indexes.model import Wheel
from rlsetup.indexes.settings import Sources
from rlsetup.installer import solver, source_releases
from rlsetup.installer.installed import InstalledPackages
from rlsetup.installer.transaction import Solution, Transaction
from rlsetup.model.machine import Machine
from rlsetup.model.plan import TORCH_FAMILY, InstallOptions, Plan
from rlsetup.model.versions import parse
from rlsetup.planning import planner
from rlsetup.projects import account, choice
from rlsetup.projects.choice import Choice
from rlsetup.projects.declared.model import Role
from rlsetup.projects.draft import Draft, Rank
from rlsetup.projects.model import Project
from rlsetup.projects.outcome import Outcome
from rlsetup.system import background, redaction
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

_MOST_ROUNDS = 100


@dataclass(frozen=True)
class Reconciler:
    project: Project
    options: InstallOptions
    sources: Sources | None
    """Without them, the tables alone decide."""

    def pythons(self, machine: Machine, *, second_best: bool = False) -> list[str]:
        releases = self._releases(InstalledPackages(machine))
        return choice.pythons_for(self._draft(machine), self._planner_options, releases, second_best=second_best)

    def for_another(self, machine: Machine) -> tuple[Machine, Solution]:
        """For an empty environment on another computer, with its own Python if that is among the best."""
        best = self.pythons(machine)
        present = InstalledPackages(replace(machine, python=machine.python if machine.python in best else best[0]))
        solution = self.solve(present, None) if self.sources else Solution(self.plan_from_tables(present, None))
        return present.machine, solution

    def plan_from_tables(self, present: InstalledPackages, prefix: Path | None) -> Plan:
        draft = self._draft(present.machine)
        chosen = choice.choose(draft, lambda name, machine: None)
        situation = replace(present, spec=choice.spec_of(draft, chosen)).situation()
        plan = planner.with_ranges(planner.plan(present.machine, self._planner_options, situation))
        return account.completed(plan, Outcome(draft, chosen, plan.packages, prefix))

    def prepare(self, target: Target, machine: Machine) -> Transaction:
        assert self.sources is not None
        solution = self.solve(InstalledPackages.read(target, machine), target.prefix)
        return solver.prepare(target, machine, self.sources, solver.ChangeRequest(self._planner_options), solution)

    def solve(self, present: InstalledPackages, prefix: Path | None) -> Solution:
        assert self.sources is not None
        draft, releases = self._draft(present.machine), self._releases(present)
        self._fetch_addresses(draft)
        locked = {line.name: str(line.requirement.specifier)[2:] for line in draft.lines if line.role is Role.LOCKED}
        request = solver.ChangeRequest(self._planner_options, _moved(draft, present), prefer=locked)
        for _round in range(_MOST_ROUNDS):
            chosen = self._choose(draft, releases)
            try:
                solution = solver.solve(replace(present, spec=choice.spec_of(draft, chosen)), self.sources, request)
            except Problem as conflict:
                if conflict.id == "no-matching-distribution" and choice.give_way(draft, chosen, conflict.hint):
                    continue
                raise
            versions = _versions(solution, present)
            if self._settles(draft, versions, releases):
                assert solution.plan is not None
                outcome = Outcome(draft, choice.choose(draft, releases), versions, prefix)
                plan = account.completed(solution.plan, outcome)
                return _with_hashes(replace(solution, plan=_with_builds(plan, solution)), draft)
        raise Problem(_("The project's requirements contradict each other too often to be reconciled."))

    @property
    def _planner_options(self) -> InstallOptions:
        return replace(self.options, dropping=())

    def _draft(self, machine: Machine) -> Draft:
        draft = Draft(self.project, machine, self.options)
        if self.sources:
            catalogue.of(self.sources).prefetch(choice.names_to_list(draft))
        return draft

    def _releases(self, present: InstalledPackages) -> choice.Releases:
        def releases(name: str, machine: Machine) -> Sequence[Version] | str | None:
            if self.sources is None:
                return None
            offered = source_releases.of(self.sources).installable(name, machine)
            own = [parse(present.installed[name].version)] if name in present.installed else []
            return (own or offered) if isinstance(offered, str) else [*offered, *own]

        return releases

    def _choose(self, draft: Draft, releases: choice.Releases) -> Choice:
        """A release without a wheel is read before uv is asked. If it needs a compiler, the choice is made anew."""
        assert self.sources is not None
        unbuilt = source_releases.of(self.sources)
        while True:
            chosen = choice.choose(draft, releases)
            likeliest = [(name, chosen[name].likeliest) for name in choice.names_to_list(draft)]
            if not any(
                background.each(lambda pin: unbuilt.read_ahead(*pin, draft.machine), likeliest, web.CONNECTIONS)
            ):
                return chosen

    def _fetch_addresses(self, draft: Draft) -> None:
        assert self.sources is not None
        for name, want in list(draft.wants.items()):
            try:
                if want.url:
                    release = source_releases.of(self.sources).at(Requirement(f"{name} @ {want.url}"), draft.machine)
                    draft.identify(name, release.file.name, release.modules)
            except Problem as obstacle:
                draft.leave_out(name, obstacle.message)

    def _settles(self, draft: Draft, versions: dict[str, str], releases: choice.Releases) -> bool:
        """Whether the rules that these releases call for are met by them too."""
        unplanned = [name for name in TORCH_FAMILY if name in versions and name not in draft.wants]
        for name in unplanned:
            draft.want(name, Rank.USED, name)
        draft.learn({name: parse(version) for name, version in versions.items()})
        limits = choice.choose(draft, releases)
        listed = filter(draft.is_listed, limits.keys() & versions.keys())
        within = all(limits[name].specifier.contains(versions[name], True) for name in listed)
        return within and not unplanned and all(versions.keys() & {name, *needs.rivals(name)} for name in draft.wants)


def _moved(draft: Draft, present: InstalledPackages) -> tuple[str, ...]:
    """The installed packages that are now wanted from another address than they came from."""
    before = {Requirement(line).url for line in present.spec.requirements} if present.spec else set()
    located = {name: redaction.without_credentials(want.url) for name, want in draft.wants.items() if want.url}
    return tuple(name for name, url in located.items() if name in present.installed and url not in before)


def _versions(solution: Solution, present: InstalledPackages) -> dict[str, str]:
    """What the project's requirements come to, as against the environment's other packages."""
    assert solution.plan is not None
    coming = {wheel.name: wheel.version for wheel in solution.wheels}
    staying = present.brought_in_by(solution.plan.packages) - solution.unwanted
    return {name: present.installed[name].version for name in staying} | coming | dict(solution.plan.packages)


def _with_builds(plan: Plan, solution: Solution) -> Plan:
    if built := [f"{wheel.name} {wheel.version}" for wheel in solution.wheels if not wheel.filename.endswith(".whl")]:
        sentence = _("These have no wheel, so their own setup scripts will run, with no compiler: {names}")
        return replace(plan, reasons=(*plan.reasons, sentence.format(names=", ".join(built))))
    return plan


def _with_hashes(solution: Solution, draft: Draft) -> Solution:
    """torch's are those of another build."""
    hashed = [line for line in draft.lines if line.hashes and line.name not in TORCH_FAMILY]

    def allowed(wheel: Wheel) -> frozenset[str]:
        fitting = (line for line in hashed if line.name == wheel.name and needs.allows(line.requirement, wheel.version))
        return next((line.hashes for line in fitting), wheel.allowed_hashes)

    return replace(solution, wheels=tuple(replace(wheel, allowed_hashes=allowed(wheel)) for wheel in solution.wheels))
