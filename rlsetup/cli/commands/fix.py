"""`rlsetup fix`."""

from __future__ import annotations

import difflib
from typing import Annotated

import typer

from rlsetup.cli import options, targets
from rlsetup.cli.screen import Screen
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

Id = Annotated[
    str | None, typer.Argument(metavar="[ID]", help="Repair only this finding, such as dll-missing. Default: all.")
]
Undo = Annotated[bool, typer.Option("--undo", help="Take back the last fix. Needs no network.")]


def command(
    only: Id = None,
    python: options.Python = None,
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
    undo: Undo = False,
    mirror: options.Mirror = None,
    torch_index: options.TorchIndex = None,
    as_json: options.Json = False,
    lang: options.Lang = None,
) -> int:
    """Repair what the doctor finds: show the plan, ask, do it, and run the checks again.

    Only the environment is changed. A repair that doesn't help, or that breaks something else, is taken back.

    \b
    Examples:
      rlsetup fix
      rlsetup fix --dry-run
      rlsetup fix dll-missing --python C:\\rl --yes
      rlsetup fix --undo
    """
    screen = Screen(as_json=as_json, lang=lang)
    with screen.replying(target=None, actions=[], findings=[]):
        _check_id(only, undo)
        arguments = ["--undo"] if undo else [only] if only else []
        location = targets.to_change(screen, "fix", python, yes=yes, dry_run=dry_run, arguments=arguments)
        # Imported only now, so that the first line appears at once.
        from rlsetup.cli.flows import fix

        if undo:
            fix.undo(screen, location, dry_run=dry_run, yes=yes)
            return 0
        return fix.repair(screen, location, fix.Choices(only, dry_run, yes, mirror, torch_index))


def _check_id(only: str | None, undo: bool) -> None:
    if only is None:
        return
    if undo:
        raise BadInput(_("--undo takes back the whole of the last fix, so it takes no id."))
    from rlsetup.known_issues import catalogue

    ids = [issue.id for issue in catalogue.by_id().values()]
    if only not in ids:
        near = [["rlsetup", "fix", id] for id in difflib.get_close_matches(only, ids, n=1)]
        hint = _("Did you mean:") if near else _("The doctor shows each problem's id in brackets.")
        raise BadInput(_("There is no finding called {id}.").format(id=only), hint, commands=near)
