"""Making a change in front of the user, and taking one back. `install` and `fix` do both."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from rlsetup import journal
from rlsetup.indexes import download
from rlsetup.indexes.archives import BuildFailed
from rlsetup.indexes.model import Fetched, Wheel
from rlsetup.indexes.settings import Sources
from rlsetup.installer import apply, source_releases
from rlsetup.installer.transaction import Transaction
from rlsetup.journal import Change, saved
from rlsetup.system.language import _
from rlsetup.workflows.ui import UI
from rlsetup.workflows.undo_preview import UndoPreview

Result = TypeVar("Result")


def fetch(ui: UI, wheels: Sequence[Wheel], sources: Sources) -> tuple[Fetched, ...]:
    if not wheels:
        return ()
    with ui.downloading(wheels) as on_progress:
        fetched = download.fetch(wheels, sources, on_progress)
    size = sum(item.wheel.size or 0 for item in fetched)
    ui.tell(_("Wheels complete and checked: {count} ({size})").format(count=len(fetched), size=f"{size / 1e6:,.1f} MB"))
    return fetched


def around_failed_builds(ui: UI, sources: Sources, attempt: Callable[[], Result]) -> Result:
    """Old setup scripts fail in ways that no reading shows. Each failure gets a new plan without that release."""
    while True:
        try:
            return attempt()
        except BuildFailed as failure:
            if not source_releases.of(sources).withdraw(failure.archive):
                raise
            ui.tell(failure.message, failure.hint)
            ui.tell(_("Nothing was changed. Planning again without it."))


def carry_out(ui: UI, transaction: Transaction, change: Change) -> None:
    if transaction.changes_nothing:
        apply.record(transaction, (), change)
        return
    apply.check_before_downloading(transaction)
    fetched = fetch(ui, transaction.wheels, transaction.sources)
    with ui.working(_("Installing...")):
        apply.apply(transaction, fetched, change)
        apply.record(transaction, fetched, change)


def recover(ui: UI, prefix: Path) -> None:
    if journal.recover(prefix):
        ui.tell(_("An earlier change was cut short. The packages from before it are back."))


def take_back(ui: UI, prefix: Path, command: str, *, dry_run: bool) -> bool:
    """Show what undoing the command's last change does, ask, and do it. Returns whether there is such a change."""
    shown: list[UndoPreview] = []

    def agree(change: Change) -> bool:
        # pip may be at work while the question waits, and then the list is no longer true.
        while (preview := UndoPreview.of(change)) not in shown[-1:]:
            shown.append(preview)
            ui.show(preview)
            ui.note(**preview.to_json())
            if dry_run:
                return False
            ui.confirm(_("Go ahead?"))
        return True

    with telling_of_saved_files(ui, prefix):
        if journal.undo(prefix, command, agree):
            ui.tell(_("The other packages are back.") if shown[-1].left else _("The earlier state is back."))
    return bool(shown)


@contextlib.contextmanager
def telling_of_saved_files(ui: UI, prefix: Path) -> Iterator[None]:
    """Name the files that the block's changes, rollbacks and recoveries save, however it ends."""
    earlier = saved.listing(prefix)
    try:
        yield
    finally:
        if new := sorted(saved.listing(prefix) - earlier):
            ui.tell(_("Files that were edited, or that no package installed, are saved here:"), new)
            ui.note(saved=new)
