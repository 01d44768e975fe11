"""An explanation, as text and as JSON."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from rlsetup.cli.screen import Screen, safe
from rlsetup.explain.model import Explanation, match_of
from rlsetup.known_issues import catalogue
from rlsetup.known_issues.model import KnownIssue
from rlsetup.model.findings import Finding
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
    """Each issue is explained once, under all the lines that have it."""
    if not explanation.matches:
        screen.say(_("None of the mistakes that rlsetup knows is in this script."))
    by_issue: dict[str, list[Finding]] = {}
    for match in explanation.matches:
        by_issue.setdefault(match.id, []).append(match)
    for number, matches in enumerate(by_issue.values()):
        if number:
            screen.say()
        _heading(screen, matches[0], _("Problem:"))
        for match in matches:
            _evidence(screen, match)
            if match.summary:
                screen.say(match.summary, indent=2 * _INDENT)
        _advice(screen, match_of(matches[0].id))


def to_json(explanation: Explanation) -> dict[str, object]:
    return {
        "matches": [_match_to_json(match) for match in explanation.matches],
        "decide_with": shell.join(_DOCTOR) if explanation.undecided else None,
        "harmless": explanation.harmless,
        "unexplained": explanation.unexplained or None,
    }


def _match_to_json(match: Finding) -> dict[str, object]:
    issue, place = catalogue.get(match.id), match.place
    return {
        "id": issue.id,
        "title": issue.title,
        "cause": _cause(match),
        "fix": _fix(match),
        "avoid": issue.avoid,
        "evidence": "".join(match.evidence),
        **(dataclasses.asdict(place) if place else dict.fromkeys(("file", "line", "code"))),
        "example": dataclasses.asdict(issue.example) if issue.example else None,
        "commands": [shell.join(argv) for argv in match.commands],
        "warning": match.status == "warn",
        "alternative": match.alternative,
    }


def _cause(match: Finding) -> str:
    return f"{match.summary} {_(catalogue.get(match.id).cause)}".strip()


def _fix(match: Finding) -> str:
    return f"{match.fix} {_(catalogue.get(match.id).remedy)}".strip()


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


def _heading(screen: Screen, match: Finding, label: str) -> None:
    label, colour = (_("Warning:"), "yellow") if match.status == "warn" else (label, "red")
    screen.say(
        safe(f"{label} ", f"bold {colour}"),
        safe(_(catalogue.get(match.id).title), "bold"),
        safe(f" ({match.id})", "dim"),
    )


def _evidence(screen: Screen, match: Finding) -> None:
    for line in match.evidence:
        screen.say(line, style="dim", indent=_INDENT)
    if place := match.place:
        screen.verbatim(_("{file}, line {line}").format(file=place.file, line=place.line), indent=_INDENT)
        if place.code:
            screen.verbatim(place.code, style="yellow")


def _advice(screen: Screen, match: Finding) -> None:
    screen.say()
    screen.say(_cause(match), indent=_INDENT)
    screen.say()
    screen.say(safe(_("What to do:") + " ", "bold"), _fix(match), indent=_INDENT)
    for argv in match.commands:
        screen.command(argv, indent=3 * _INDENT)
    _example(screen, catalogue.get(match.id))
    if catalogue.get(match.id).avoid:
        screen.say(safe(_("Avoid:") + " ", "bold"), _(catalogue.get(match.id).avoid), indent=_INDENT)


def _example(screen: Screen, issue: KnownIssue) -> None:
    if issue.example:
        for label, code, colour in (
            (_("Before:"), issue.example.before, "red"),
            (_("After:"), issue.example.after, "green"),
        ):
            screen.say(label, style="bold", indent=_INDENT)
            screen.verbatim(code, style=colour, indent=3 * _INDENT)


def _alternatives(screen: Screen, matches: Sequence[Finding], doctor: Sequence[str]) -> None:
    screen.say()
    screen.say(_("The log can't rule out these causes, likeliest first:"), style="bold")
    for match in matches:
        screen.say(_(catalogue.get(match.id).title), safe(f" ({match.id})", "dim"), indent=_INDENT)
    screen.say(_("To decide, run this in the same environment:"))
    screen.command(doctor)
