"""What `fix` is about to do, how each repair went, and what is left."""

from __future__ import annotations

from collections.abc import Sequence

from rlsetup.cli.screen import Screen, safe
from rlsetup.cli.screens import doctor
from rlsetup.known_issues import catalogue
from rlsetup.model.findings import Finding
from rlsetup.system.language import N_, _
from rlsetup.workflows.actions import Action, Outcome, describe

_OUTCOMES: dict[Outcome, tuple[str, str]] = {
    "repaired": (N_("Repaired: the check passes now."), "green"),
    "uncovered": (N_("That fault is gone, and another shows behind it."), "yellow"),
    "ineffective": (N_("That didn't help."), "red"),
    "rolled-back": (N_("Taken back, because it broke something else: {note}"), "red"),
    "failed": (N_("Not repaired. {note}"), "red"),
    "declined": (N_("Left as it is."), "dim"),
}


def show_action(screen: Screen, action: Action) -> None:
    """What it will do, or once it has been tried, how that went."""
    label = safe(action.finding.id + ": ", "bold")
    if action.outcome == "planned":
        screen.say(label, action.finding.summary or _(catalogue.get(action.finding.id).title))
        screen.say(safe(_("Repair:") + " ", "cyan"), describe(action.remedy), indent=2)
    else:
        words, style = _OUTCOMES[action.outcome]
        screen.say(label, safe(_(words).format(note=action.note), style))
        screen.say()


def conclude(
    screen: Screen, findings: Sequence[Finding], actions: Sequence[Action], *, succeeded: bool, undo: Sequence[str]
) -> None:
    """The findings as they stand, with the cure for what only the user can do."""
    doctor.show(screen, findings)
    screen.say()
    changed = any(action.helped for action in actions)
    remaining = {finding.id for finding in findings if finding.is_problem}
    unrepaired = sorted(remaining & {action.finding.id for action in actions})
    if not succeeded:
        screen.say(_("Not everything is repaired. What is left is shown above, with its cure."), style="bold red")
    elif changed and unrepaired:
        message = _("Some repairs were made, and tested again. Not repaired: {ids}.")
        screen.say(message.format(ids=", ".join(unrepaired)), style="bold")
    elif changed:
        screen.say(_("Repaired, and tested again."), style="bold green")
    else:
        screen.say(_("Nothing was changed.") if actions else _("There is nothing to repair."), style="bold")
    if changed:
        screen.say(_("To take the changes back:"))
        screen.command(undo)


def conclude_dry_run(screen: Screen, without_repair: Sequence[Finding]) -> None:
    screen.say()
    doctor.show(screen, without_repair)
    screen.say(_("This was a dry run, so nothing was changed."), style="bold")
