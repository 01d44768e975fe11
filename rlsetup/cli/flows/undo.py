"""Taking a change back, and telling where the user's own files went."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

from rlsetup import journal
from rlsetup.cli.screen import Screen
from rlsetup.cli.screens import undo as screens
from rlsetup.journal import Change, saved
from rlsetup.system.language import _
from rlsetup.workflows.undo_preview import Preview


def take_back(screen: Screen, prefix: Path, command: str, *, dry_run: bool, yes: bool) -> bool:
    """Show what undoing the command's last change does, ask, and do it. Returns whether there is such a change."""
    shown: list[Preview] = []

    def agree(change: Change) -> bool:
        # pip may be at work while the question waits, and then the list is no longer true.
        while (preview := Preview.of(change)) not in shown[-1:]:
            shown.append(preview)
            screens.show_preview(screen, preview)
            screen.note(**preview.to_json())
            if dry_run or yes:
                break
            screen.confirm(_("Go ahead?"), yes=False)
        return not dry_run

    with telling_of_saved_files(screen, prefix):
        if journal.undo(prefix, command, agree):
            message = _("The other packages are back.") if shown[-1].left else _("The earlier state is back.")
            screen.say(message, style="bold green")
    return bool(shown)


@contextlib.contextmanager
def telling_of_saved_files(screen: Screen, prefix: Path) -> Iterator[None]:
    """Name the files that the block's changes, rollbacks and recoveries save, however it ends."""
    earlier = saved.listing(prefix)
    try:
        yield
    finally:
        if new := sorted(saved.listing(prefix) - earlier):
            screens.show_saved(screen, new)
            screen.note(saved=new)
