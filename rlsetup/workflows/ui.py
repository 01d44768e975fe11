"""What a workflow needs from whoever runs it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from rlsetup.environment.interpreter import Target
from rlsetup.indexes.model import Progress, Wheel
from rlsetup.installer.transaction import Transaction
from rlsetup.model.findings import Finding
from rlsetup.model.plan import Plan
from rlsetup.system.errors import Problem
from rlsetup.training.model import TrainOptions
from rlsetup.workflows.actions import Action
from rlsetup.workflows.run import Run
from rlsetup.workflows.training import Observer
from rlsetup.workflows.undo_preview import UndoPreview

Shown = Plan | Transaction | Action | UndoPreview | Run | Problem


class UI(Protocol):
    def tell(self, message: str, quoted: str | Sequence[Path] = ()) -> None:
        """A sentence, and under it text to copy, or files."""

    def show(self, thing: Shown) -> None: ...

    def agrees(self, question: str) -> bool: ...

    def confirm(self, question: str) -> None:
        """Raise a Problem unless the user agrees."""

    def note(self, **fields: object) -> None:
        """Keep these for the reply, which is also given if the workflow fails later."""

    def working(self, activity: str) -> AbstractContextManager[object]: ...

    def downloading(self, wheels: Sequence[Wheel]) -> AbstractContextManager[Callable[[Progress], None]]: ...

    def checking(self) -> AbstractContextManager[Callable[[Finding], None]]: ...

    def training(self, target: Target, options: TrainOptions) -> AbstractContextManager[Observer]: ...
