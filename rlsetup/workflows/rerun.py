"""`rlsetup run --fix`: change the packages, start the program again, and take back what didn't get it further."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rlsetup import journal
from rlsetup.accelerators import detection
from rlsetup.environment import needs, stored_spec
from rlsetup.explain import fitting
from rlsetup.explain.surroundings import Surroundings
from rlsetup.indexes.settings import Sources
from rlsetup.installer import solver
from rlsetup.installer.solver import ChangeRequest
from rlsetup.installer.transaction import Transaction
from rlsetup.model.findings import SourceLine
from rlsetup.model.machine import Machine
from rlsetup.model.plan import TIED_TO_TORCH, InstallOptions
from rlsetup.model.remedies import Reinstall, Remedy, Require
from rlsetup.system import errors
from rlsetup.system.errors import Problem
from rlsetup.system.language import _
from rlsetup.workflows import changes
from rlsetup.workflows.actions import Action, describe
from rlsetup.workflows.run import Launch, Run
from rlsetup.workflows.ui import UI

MOST_ROUNDS = 5


def repair_for(ended: Run) -> Action | None:
    matches = ended.explanation.matches[:1] if ended.explanation else ()
    return next((Action(one, one.remedy) for one in matches if one.remedy and one.status == "fail"), None)


@dataclass(frozen=True)
class _Round:
    failure: Run
    action: Action
    replaced_packages: bool
    earlier_steps: int


@dataclass
class Rerun:
    """The environment isn't locked while the program runs, and a change outlasts its being interrupted."""

    ui: UI
    launch: Launch
    sources: Callable[[], Sources]
    wanted: bool
    """The user has asked for repairs. Otherwise each is offered before any package source is contacted."""
    kept: list[_Round] = field(default_factory=list)
    _record: Path | None = None

    def run(self, ended: Run) -> Run:
        """Returns the program's last run. Every failure is shown."""
        with changes.telling_of_saved_files(self.ui, self.launch.target.prefix):
            while (action := self._next_action(ended)) and (done := self._attempt(ended, action)):
                self.kept.append(done)
                self.ui.tell(_("{name} starts again, from the beginning.").format(name=ended.name))
                ended = self.launch.run()
            self._take_back_what_failed(ended)
        return ended

    def _next_action(self, ended: Run) -> Action | None:
        action = repair_for(ended)
        is_new = all(
            _error(ended) != _error(one.failure) and action and action.remedy != one.action.remedy for one in self.kept
        )
        action = action if is_new and len(self.kept) < MOST_ROUNDS else None
        if ended.explanation and not (action and self.wanted):
            self.ui.show(ended)
        return action

    def _attempt(self, ended: Run, action: Action) -> _Round | None:
        again = _("{name} will then start again, from the beginning.").format(name=ended.name)
        try:
            if self.wanted:
                self.ui.show(replace(ended, explanation=None))
                self.ui.show(action)
            elif not self.ui.agrees(_("{repair}? {again}").format(repair=describe(action.remedy), again=again)):
                return None
            transaction = self._propose(action.remedy)
            # A yes to the names covers what they bring, but not what they displace.
            if self.wanted or transaction.leaving or transaction.plan:
                self.ui.tell(again)
                self.ui.confirm(_("Go ahead?"))
            with journal.begin(self.launch.target.prefix, "fix", continuing=self._record) as change:
                self._record, earlier_steps = change.folder, len(change.steps)
                changes.carry_out(self.ui, transaction, change)
        except (Problem, OSError) as obstacle:
            if self.wanted:
                self.ui.show(ended)
            self.ui.show(errors.as_problem(obstacle))
            return None
        return _Round(ended, action, bool(transaction.leaving), earlier_steps)

    def _propose(self, remedy: Remedy) -> Transaction:
        changes.recover(self.ui, self.launch.target.prefix)
        with self.ui.working(_("Asking the package sources...")):
            transaction = self._first_that_fits(remedy)
        if transaction.plan:
            self.ui.show(transaction.plan)
        self.ui.show(transaction)
        if built := [wheel.name for wheel in transaction.wheels if not wheel.filename.endswith(".whl")]:
            sentence = _("These have no wheel, so their own setup scripts will run, with no compiler: {names}")
            self.ui.tell(sentence.format(names=", ".join(built)))
        return transaction

    def _first_that_fits(self, remedy: Remedy) -> Transaction:
        try:
            return self._prepare(remedy)
        except Problem as obstacle:
            if obstacle.id == "no-matching-distribution" and isinstance(remedy, Require) and remedy.otherwise:
                with contextlib.suppress(Problem):
                    return self._first_that_fits(remedy.otherwise)
            raise

    def _prepare(self, remedy: Remedy) -> Transaction:
        target, around = self.launch.target, Surroundings.of(self.launch.target)
        prepare = functools.partial(solver.prepare, target, self._machine, self.sources())
        if isinstance(remedy, Reinstall):
            return prepare(ChangeRequest(None, reinstall=remedy.packages))
        assert isinstance(remedy, Require)
        named = needs.by_name(remedy.requirements)
        planned = [name for name in named if name in TIED_TO_TORCH and around.lacks(name)]
        lines = [*(str(named[name]) for name in named if name not in planned), *fitting.upheld(around, named)]
        request = ChangeRequest(None, requirements=tuple(lines), from_source=True)
        if not planned:
            transaction = prepare(request)
            planned = [
                wheel.name for wheel in transaction.wheels if wheel.name in TIED_TO_TORCH and around.lacks(wheel.name)
            ]
        if planned:  # Left to uv, torch would be the CPU build.
            options = InstallOptions(cpu=stored_spec.cpu_was_chosen(target.prefix), repair=True)
            transaction = prepare(replace(request, options=options, replace=tuple(planned)))
        _check(transaction, around)
        return transaction

    @functools.cached_property
    def _machine(self) -> Machine:
        return detection.detect(self.launch.target)

    def _take_back_what_failed(self, last: Run) -> None:
        """Rounds count only together, up to one after which the program gets further than before them."""
        good = 0
        for done, ended in enumerate([*(one.failure for one in self.kept), last][1:], 1):
            good = done if _helped(self.kept[good:done], ended) else good
        self.kept, failed = self.kept[:good], self.kept[good:]
        if not failed:
            return
        with journal.begin(self.launch.target.prefix, "fix", continuing=self._record) as change:
            if change.folder == self._record:
                change.roll_back_to(failed[0].earlier_steps)
                self.ui.tell(_("That didn't get the program past its error, so it has been taken back."))
            else:
                self.ui.tell(
                    _("That didn't get the program past its error. It stays, since other changes have followed.")
                )


def _check(transaction: Transaction, around: Surroundings) -> None:
    """Another torch could lose the GPU, or a safety check such as `weights_only`."""
    going = {package.name for package in transaction.leaving}
    if held := sorted(going & {"torch", *around.held}):
        message = _("That would replace {packages}, which this environment was set up with.")
        hint = _("Give the code an environment of its own:")
        commands = [["rlsetup", "install", "--project", ".", "--env", "project-env"]]
        raise Problem(message.format(packages=", ".join(held)), hint, id="no-matching-distribution", commands=commands)
    if transaction.changes_nothing:
        raise Problem(_("The package sources offer nothing that fits better."), id="no-matching-distribution")


def _error(ended: Run) -> object:
    explanation = ended.explanation
    return explanation and (explanation.error, explanation.trail, ended.status)


def _helped(rounds: Sequence[_Round], last: Run) -> bool:
    """One line can fail for many reasons in turn. An added package has then done its part, unless it is an import."""
    first, only_added = rounds[0].failure, not any(one.replaced_packages for one in rounds)
    before, after = first.explanation, last.explanation
    if before is None or after is None:
        return True
    if _error(first) == _error(last):
        return False
    if not after.trail:  # Nothing tells how far it got. The same last words mean that it had survived that error.
        return only_added and last.last_words != first.last_words
    is_import = after.trail[-1].code.startswith(("import ", "from "))
    return _is_further(after.trail, before.trail) or (only_added and not is_import)


def _is_further(trail: Sequence[SourceLine], earlier: Sequence[SourceLine]) -> bool:
    differing = (pair for pair in zip(trail, earlier, strict=False) if pair[0] != pair[1])
    now, then = next(differing, (None, None))
    if now is None or then is None:
        return len(trail) != len(earlier)
    return now.file != then.file or now.line > then.line
