"""The target of a command: find it, show it, and never change one that is only a guess."""

from __future__ import annotations

from collections.abc import Sequence

from rlsetup.cli.screen import Screen
from rlsetup.environment.location import Location, locate
from rlsetup.system.errors import BadInput, Problem
from rlsetup.system.language import _


def to_read(screen: Screen, command: str, python: str | None) -> Location:
    location = locate(python)
    screen.target(command, location.shown, location.reason)
    return location


def to_change(
    screen: Screen, command: str, python: str | None, *, dry_run: bool, arguments: Sequence[str] = ()
) -> Location:
    """`--yes` agrees to the changes, not to a guess at where they go. `arguments` join the command to paste."""
    location = to_read(screen, command, python)
    if not dry_run:
        confirm_a_guess(screen, location, ["rlsetup", *command.split(), *arguments, "--python", str(location.shown)])
    return location


def confirm_a_guess(screen: Screen, location: Location, naming: list[str]) -> None:
    """`naming` is the same command with `--python`."""
    if not location.is_guess:
        return
    if location.origin == "path" and (not location.is_environment or location.is_conda_base):
        raise Problem(
            _("Other programs share this Python, so it is changed only when you name it."),
            _("Make an environment of its own, or name it:"),
            id="shared-python",
            commands=[["rlsetup", "install"], naming],
        )
    if screen.yes or not screen.can_ask:
        message = _("Nothing was changed: {path} may belong to another project.").format(path=location.shown)
        hint = _("If it is the one you mean, add --python {path}").format(path=location.shown)
        raise BadInput(message, hint, commands=[naming])
    screen.confirm(_("Is {path} the environment to change?").format(path=location.shown))
