"""An explanation, as text and as JSON."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from rlsetup.cli.screen import Screen, safe
from rlsetup.explain.model import Explanation, Match
from rlsetup.known_issues.model import KnownIssue
from rlsetup.system import shell
from rlsetup.system.language import _

_DOCTOR = ("rlsetup", "doctor")
_INDENT = 2
_MOST_HARMLESS = 3


def log(screen: Screen, explanation: Explanation, doctor: Sequence[str] = _DOCTOR) -> None:
    if not explanation.found_a_problem:
        _unknown(screen, explanation, doctor)
    for number, match in enumerate(match for match in explanation.matches if not match.alternative):
        if number or explanation.unexplained:
            screen.say()
        _heading(screen, match, _("Also:") if number else _("Cause:"))
        _evidence(screen, match)
        _advice(screen, match)
    if explanation.undecided:
        _alternatives(screen, [match for match in explanation.matches if match.alternative], doctor)
    if explanation.harmless:
        screen.say()
        screen.say(_("Harmless, and safe to ignore:"), style="bold")
        for line in explanation.harmless[:_MOST_HARMLESS]:
            screen.say(line, style="dim", indent=_INDENT)


def script(screen: Screen, explanation: Explanation) -> None:
    """Each kind is explained once, under all the lines that have it."""
    if not explanation.matches:
        screen.say(_("None of the mistakes that rlsetup knows is in this script."))
    by_issue: dict[str, list[Match]] = {}
    for match in explanation.matches:
        by_issue.setdefault(match.issue.id, []).append(match)
    for number, matches in enumerate(by_issue.values()):
        if number:
            screen.say()
        _heading(screen, matches[0], _("Problem:"))
        for match in matches:
            _evidence(screen, match)
            for detail in match.details:
                screen.say(detail, indent=2 * _INDENT)
        _advice(screen, Match(matches[0].issue))


def to_json(explanation: Explanation) -> dict[str, object]:
    return {
        "matches": [_match_to_json(match) for match in explanation.matches],
        "decide_with": shell.join(_DOCTOR) if explanation.undecided else None,
        "harmless": explanation.harmless,
        "unexplained": explanation.unexplained or None,
    }


def _match_to_json(match: Match) -> dict[str, object]:
    issue, place = match.issue, match.place
    return {
        "id": issue.id,
        "title": issue.title,
        "cause": match.cause,
        "fix": match.fix,
        "avoid": issue.avoid,
        "evidence": match.evidence,
        **(dataclasses.asdict(place) if place else dict.fromkeys(("file", "line", "code"))),
        "example": dataclasses.asdict(issue.example) if issue.example else None,
        "commands": [shell.join(argv) for argv in match.commands],
        "warning": match.warning,
        "alternative": match.alternative,
    }


def _unknown(screen: Screen, explanation: Explanation, doctor: Sequence[str]) -> None:
    if explanation.unexplained:
        screen.say(_("rlsetup doesn't know this error:"), style="bold")
        screen.say(explanation.unexplained, indent=_INDENT)
    elif explanation.matches:
        return
    else:
        screen.say(_("rlsetup doesn't know any error in this text."), style="bold")
    screen.say(_("If you suspect the installation, this checks it:"))
    screen.command(doctor)


def _heading(screen: Screen, match: Match, label: str) -> None:
    label, colour = (_("Warning:"), "yellow") if match.warning else (label, "red")
    screen.say(
        safe(f"{label} ", f"bold {colour}"), safe(_(match.issue.title), "bold"), safe(f" ({match.issue.id})", "dim")
    )


def _evidence(screen: Screen, match: Match) -> None:
    if match.evidence:
        screen.say(match.evidence, style="dim", indent=_INDENT)
    if place := match.place:
        screen.verbatim(_("{file}, line {line}").format(file=place.file, line=place.line), indent=_INDENT)
        if place.code:
            screen.verbatim(place.code, style="yellow")


def _advice(screen: Screen, match: Match) -> None:
    screen.say()
    screen.say(match.cause, indent=_INDENT)
    screen.say()
    screen.say(safe(_("What to do:") + " ", "bold"), match.fix, indent=_INDENT)
    for argv in match.commands:
        screen.command(argv, indent=3 * _INDENT)
    _example(screen, match.issue)
    if match.issue.avoid:
        screen.say(safe(_("Avoid:") + " ", "bold"), _(match.issue.avoid), indent=_INDENT)


def _example(screen: Screen, issue: KnownIssue) -> None:
    if issue.example:
        for label, code, colour in (
            (_("Before:"), issue.example.before, "red"),
            (_("After:"), issue.example.after, "green"),
        ):
            screen.say(label, style="bold", indent=_INDENT)
            screen.verbatim(code, style=colour, indent=3 * _INDENT)


def _alternatives(screen: Screen, matches: Sequence[Match], doctor: Sequence[str]) -> None:
    screen.say()
    screen.say(_("The log can't rule out these causes, likeliest first:"), style="bold")
    for match in matches:
        screen.say(_(match.issue.title), safe(f" ({match.issue.id})", "dim"), indent=_INDENT)
    screen.say(_("To decide, run this in the same environment:"))
    screen.command(doctor)
