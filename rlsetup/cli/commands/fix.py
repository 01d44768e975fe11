"""`rlsetup fix`."""

from __future__ import annotations

import difflib
from typing import Annotated

import typer

from rlsetup.cli import options, targets
from rlsetup.cli.screens import doctor
from rlsetup.cli.screens.fix import conclude, conclude_dry_run
from rlsetup.cli.terminal import Terminal
from rlsetup.indexes import settings
from rlsetup.known_issues import catalogue
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _
from rlsetup.workflows import fix, rounds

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
    screen = Terminal(as_json=as_json, lang=lang, yes=yes)
    with screen.replying(target=None, actions=[], findings=[]):
        _check_id(only, undo)
        arguments = ["--undo"] if undo else [only] if only else []
        location = targets.to_change(screen, "fix", python, dry_run=dry_run, arguments=arguments)
        if undo:
            doctor.show(screen, fix.undo(screen, location, dry_run=dry_run).findings)
            return 0
        loop = fix.fix(
            screen,
            location,
            lambda prefix: settings.load(mirror=mirror, torch_index=torch_index, prefix=prefix),
            only,
            dry_run=dry_run,
        )
        left = rounds.unresolved(loop.report.findings, loop.actions, only)
        if dry_run and loop.actions:
            conclude_dry_run(screen, left)
        else:
            again = ["rlsetup", "fix", "--undo", *(["--python", str(location.python)] if python else [])]
            conclude(screen, loop.report.findings, loop.actions, succeeded=not left, undo=again)
        return 1 if left else 0


def _check_id(only: str | None, undo: bool) -> None:
    if only is None:
        return
    if undo:
        raise BadInput(_("--undo takes back the whole of the last fix, so it takes no id."))
    ids = catalogue.by_id()
    if only not in ids:
        near = [["rlsetup", "fix", id] for id in difflib.get_close_matches(only, ids, n=1)]
        hint = _("Did you mean:") if near else _("The doctor shows each problem's id in brackets.")
        raise BadInput(_("There is no finding called {id}.").format(id=only), hint, commands=near)
