"""The doctor's screen: one line for a healthy area, and cause and cure under a problem."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from rich.cells import set_cell_size
from rich.table import Table

from rlsetup.cli.screen import Screen, safe
from rlsetup.components import project, registry
from rlsetup.known_issues import catalogue
from rlsetup.model.findings import Finding, Status
from rlsetup.system import shell
from rlsetup.system.language import _

_BADGES: dict[Status, tuple[str, str]] = {
    "ok": ("[ ok ]", "green"),
    "warn": ("[warn]", "yellow"),
    "fail": ("[FAIL]", "bold red"),
    "skip": ("[skip]", "dim"),
}
_TITLES = {
    "python": "Python",
    "gpu": "GPU",
    project.AREA: project.TITLE,
    **{name: one.title for name, one in registry.COMPONENTS.items()},
}
_TITLE_WIDTH = 12
_PROSE, _CODE = 7, 11


def show(screen: Screen, findings: Sequence[Finding], verbose: bool = False) -> None:
    for finding in findings:
        _show_one(screen, finding, verbose)


@contextlib.contextmanager
def unfolding(screen: Screen, verbose: bool = False) -> Iterator[Callable[[Finding], None]]:
    """Yield a function that shows each finding as it comes, above a spinner if this is a terminal."""
    activity = _("Running the stack. The first time can take a few minutes.")
    with screen.working(activity) if screen.live else contextlib.nullcontext():
        yield lambda finding: _show_one(screen, finding, verbose)


def conclude(screen: Screen, findings: Sequence[Finding], verbose: bool = False, python: str | None = None) -> None:
    """The count, and the command that repairs. `python` is the user's own --python, to repeat in it."""
    failures, warnings = (sum(finding.status == status for finding in findings) for status in ("fail", "warn"))
    screen.say()
    if failures:
        screen.say(
            _("Problems: {failures}. Warnings: {warnings}.").format(failures=failures, warnings=warnings),
            style="bold red",
        )
    elif warnings:
        screen.say(_("Ready to train. Warnings: {warnings}.").format(warnings=warnings), style="bold")
    else:
        screen.say(_("Everything works."), style="bold green")
    if repairable := dict.fromkeys(finding.id for finding in findings if finding.remedy):
        screen.say(_("To repair {ids} (shows the plan and asks first):").format(ids=", ".join(repairable)))
        screen.command(["rlsetup", "fix", *(["--python", python] if python else [])])
    if failures and not verbose:
        screen.say(_("Add --verbose for the details."), style="dim")


def frame_note(screen: Screen, path: Path, *, saved: bool) -> None:
    if saved:
        screen.say(_("Saved {path}. It should show a red, a green, a blue and a yellow ball.").format(path=path))
    else:
        screen.say(_("Nothing was rendered, so {path} wasn't written.").format(path=path))


def _show_one(screen: Screen, finding: Finding, verbose: bool) -> None:
    _headline(screen, finding)
    if finding.is_problem or verbose:
        for line in finding.evidence:
            screen.say(line, indent=_PROSE)
    if finding.is_problem:
        _cure(screen, finding)
        if verbose:
            _background(screen, finding)


def _headline(screen: Screen, finding: Finding) -> None:
    badge = safe(*_BADGES[finding.status])
    title = safe(set_cell_size(_(_TITLES[finding.area]), _TITLE_WIDTH), "bold")
    summary = safe(finding.summary)
    if finding.is_problem:
        summary.append(f" ({finding.id})", "dim")
    if not screen.live:
        screen.say(badge, " ", title, summary)
        return
    # A long summary wraps under itself.
    row = Table.grid()
    row.add_column(no_wrap=True)
    row.add_column(overflow="fold")
    row.add_row(badge + " " + title, summary)
    screen.console.print(row)


def _cure(screen: Screen, finding: Finding) -> None:
    if finding.fix:
        screen.say(finding.fix, indent=_PROSE)
    for name, value in finding.variables:
        screen.verbatim(shell.set_variable(name, value), style="cyan", indent=_CODE)
    for argv in finding.commands:
        screen.command(argv, indent=_CODE)


def _background(screen: Screen, finding: Finding) -> None:
    issue = catalogue.get(finding.id)
    screen.say(_("Usual cause: {cause}").format(cause=_(issue.cause)), style="dim", indent=_PROSE)
    if issue.avoid:
        screen.say(_("Useless or harmful: {advice}").format(advice=_(issue.avoid)), style="dim", indent=_PROSE)
    if finding.details:
        screen.verbatim(finding.details, style="dim", indent=_CODE)
