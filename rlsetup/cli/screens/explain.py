"""An explanation, as text and as JSON."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from rlsetup.cli.screen import Screen, safe
from rlsetup.environment.interpreter import Target
from rlsetup.explain import advice
from rlsetup.explain.model import Explanation
from rlsetup.known_issues import catalogue
from rlsetup.known_issues.model import Example
from rlsetup.model.findings import Finding
from rlsetup.system import shell
from rlsetup.system.language import _
from rlsetup.system.running import statuses
from rlsetup.workflows.run import Run

_DOCTOR = ("rlsetup", "doctor")
_INDENT = 2
_MOST_HARMLESS = 3


def ending(screen: Screen, ended: Run) -> None:
    if ended.crash:
        screen.verbatim(ended.crash, indent=0)
    words = _("rlsetup run: {script} ended with status {status}.")
    screen.say()
    screen.say(words.format(script=ended.name, status=statuses.describe(ended.status)), style="bold")
    if ended.explanation and (ended.explanation.matches or ended.explanation.unexplained):
        screen.say()
        log(screen, ended.explanation, ended.target)
    screen.say()


def log(screen: Screen, explanation: Explanation, target: Target | None = None) -> None:
    doctor = advice.naming(_DOCTOR, target)
    if not explanation.found_a_problem:
        _unknown(screen, explanation, doctor)
    for number, match in enumerate(match for match in explanation.matches if not match.alternative):
        if number or explanation.unexplained:
            screen.say()
        _heading(screen, match, _("Also:") if number else _("Cause:"))
        _evidence(screen, match)
        _advice(screen, match, target)
    if explanation.undecided:
        _alternatives(screen, [match for match in explanation.matches if match.alternative], doctor)
    if explanation.harmless:
        screen.say()
        screen.say(_("Harmless, and safe to ignore:"), style="bold")
        for line in explanation.harmless[:_MOST_HARMLESS]:
            screen.say(line, style="dim", indent=_INDENT)


def script(screen: Screen, explanation: Explanation, target: Target | None = None) -> None:
    """Each issue is explained once, under all the lines that have it."""
    if not explanation.matches:
        screen.say(_("None of the mistakes that rlsetup knows is in this code."))
    alike: dict[tuple[str, str], list[Finding]] = {}
    for match in explanation.matches:
        alike.setdefault((match.id, match.summary if match.exact else ""), []).append(match)
    for number, (first, *others) in enumerate(alike.values()):
        if number:
            screen.say()
        _heading(screen, first, _("Problem:"))
        for match in (first, *others):
            _evidence(screen, match)
            if match.summary and not match.exact:
                screen.say(match.summary, indent=2 * _INDENT)
        _advice(screen, first if first.exact else dataclasses.replace(first, summary=""), target)
    for reason in explanation.unread:
        screen.say(_("Left out:") + " ", reason, style="dim")


def to_json(explanation: Explanation, target: Target | None = None) -> dict[str, object]:
    return {
        "matches": [_match_to_json(match, target) for match in explanation.matches],
        "decide_with": shell.join(advice.naming(_DOCTOR, target)) if explanation.undecided else None,
        "harmless": explanation.harmless,
        "unexplained": explanation.unexplained or None,
        "outline": explanation.outline or None,
        "unread": explanation.unread,
    }


def _match_to_json(match: Finding, target: Target | None) -> dict[str, object]:
    issue, place, example = catalogue.get(match.id), match.place, _example(match)
    return {
        "id": issue.id,
        "title": issue.title,
        "cause": _cause(match, target),
        "fix": _fix(match, target),
        "avoid": _avoid(match),
        "evidence": "".join(match.evidence),
        **(dataclasses.asdict(place) if place else dict.fromkeys(("file", "line", "code"))),
        "example": dataclasses.asdict(example) if example else None,
        "commands": _commands(match),
        "warning": match.status == "warn",
        "alternative": match.alternative,
    }


def _cause(match: Finding, target: Target | None) -> str:
    general = "" if match.exact else _(catalogue.get(match.id).cause)
    return advice.naming_in(f"{match.summary} {general}".strip(), target)


def _fix(match: Finding, target: Target | None) -> str:
    general = "" if match.exact else _(catalogue.get(match.id).remedy)
    return advice.naming_in(f"{match.fix} {general}".strip(), target)


def _avoid(match: Finding) -> str:
    return "" if match.exact else _(catalogue.get(match.id).avoid)


def _commands(match: Finding) -> list[str]:
    return [*(shell.set_variable(*setting) for setting in match.variables), *map(shell.join, match.commands)]


def _example(match: Finding) -> Example | None:
    """The user's own line, where it is known how that must change."""
    if match.place and (edit := advice.edited(match)):
        return Example(match.place.code, edit)
    return None if match.exact else catalogue.get(match.id).example


def _unknown(screen: Screen, explanation: Explanation, doctor: Sequence[str]) -> None:
    if explanation.unexplained:
        screen.say(_("rlsetup doesn't know this error:"), style="bold")
        screen.say(explanation.unexplained, indent=_INDENT)
        if explanation.outline:
            screen.say(explanation.outline)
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


def _advice(screen: Screen, match: Finding, target: Target | None) -> None:
    screen.say()
    screen.say(_cause(match, target), indent=_INDENT)
    screen.say()
    screen.say(safe(_("What to do:") + " ", "bold"), _fix(match, target), indent=_INDENT)
    for line in _commands(match):
        screen.verbatim(line, style="cyan", indent=3 * _INDENT)
    if example := _example(match):
        for label, code, colour in ((_("Before:"), example.before, "red"), (_("After:"), example.after, "green")):
            screen.say(label, style="bold", indent=_INDENT)
            screen.verbatim(code, style=colour, indent=3 * _INDENT)
    if _avoid(match):
        screen.say(safe(_("Avoid:") + " ", "bold"), _avoid(match), indent=_INDENT)


def _alternatives(screen: Screen, matches: Sequence[Finding], doctor: Sequence[str]) -> None:
    screen.say()
    screen.say(_("The log can't rule out these causes, likeliest first:"), style="bold")
    for match in matches:
        screen.say(_(catalogue.get(match.id).title), safe(f" ({match.id})", "dim"), indent=_INDENT)
    screen.say(_("To decide, run this in the same environment:"))
    screen.command(doctor)
