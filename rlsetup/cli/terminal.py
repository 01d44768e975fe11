"""The workflows' UI, on a screen."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from rlsetup.cli.screen import Screen
from rlsetup.cli.screens import doctor, downloads, explain, fix, install
from rlsetup.cli.screens.smoke_train import TrainingDisplay
from rlsetup.environment.interpreter import Target
from rlsetup.indexes.model import Progress, Wheel
from rlsetup.installer.transaction import Transaction
from rlsetup.model.findings import Finding
from rlsetup.model.plan import Plan
from rlsetup.system.errors import Problem
from rlsetup.training.model import TrainOptions
from rlsetup.workflows.actions import Action
from rlsetup.workflows.run import Run
from rlsetup.workflows.ui import Shown
from rlsetup.workflows.undo_preview import UndoPreview


class Terminal(Screen):
    def tell(self, message: str, quoted: str | Sequence[Path] = ()) -> None:
        self.say(message)
        if isinstance(quoted, str):
            self.verbatim(quoted)
        else:
            install.show_paths(self, "", quoted)

    def show(self, thing: Shown) -> None:
        match thing:
            case Plan():
                install.show_plan(self, thing)
            case Transaction():
                install.show_transaction(self, thing)
            case UndoPreview():
                install.show_undo(self, thing)
            case Action():
                fix.show_action(self, thing)
            case Run():
                explain.ending(self, thing)
            case Problem():
                self.problem(thing)

    def downloading(self, wheels: Sequence[Wheel]) -> contextlib.AbstractContextManager[Callable[[Progress], None]]:
        return downloads.display(self, len(wheels))

    @contextlib.contextmanager
    def checking(self) -> Iterator[Callable[[Finding], None]]:
        self.say()
        with doctor.unfolding(self) as show:
            yield show

    def training(self, target: Target, options: TrainOptions) -> TrainingDisplay:
        self.say()
        return TrainingDisplay(self, target, options)
