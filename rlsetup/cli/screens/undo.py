"""What an undo will do, and where the user's files are."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from rlsetup.cli.screen import Screen
from rlsetup.cli.screens.install import show_paths, show_replacements, show_warnings
from rlsetup.system.language import _
from rlsetup.workflows.undo_preview import Preview


def show_preview(screen: Screen, preview: Preview) -> None:
    if preview.removed or preview.restored:
        show_replacements(screen, preview.removed.items(), preview.restored)
    else:
        show_paths(screen, _("Put these back as they were:"), preview.paths)
    if preview.left:
        message = _("These were installed by another tool since, and stay as they are: {packages}")
        screen.say(message.format(packages=", ".join(preview.left)))
    heading = _("These are your own work. They stay, or are saved if the earlier state needs their place:")
    show_paths(screen, heading, preview.users_files)
    warning = _("{package} stays, but will lack {requirements}.")
    show_warnings(
        screen, (warning.format(package=name, requirements=", ".join(lost)) for name, lost in preview.stranded.items())
    )
    screen.say()


def show_saved(screen: Screen, files: Sequence[Path]) -> None:
    show_paths(screen, _("Files that were edited, or that no package installed, are saved here:"), files)
