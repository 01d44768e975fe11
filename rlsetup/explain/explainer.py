"""Explain a log: find the suspects, check them against the facts, and say what to do."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from rlsetup.explain import advice, matching, skew, specifics
from rlsetup.explain.clues import Clues, surroundings_in
from rlsetup.explain.log import Log, users_line, users_trail
from rlsetup.explain.model import Explanation, match_of
from rlsetup.explain.surroundings import Surroundings
from rlsetup.known_issues.phrases import phrase
from rlsetup.model.findings import Finding
from rlsetup.system.language import _


def explain(text: str, around: Surroundings | None = None) -> Explanation:
    log = Log(text)
    around = around or surroundings_in(log)
    hits = list(matching.hits_in(log, around))
    suspects = matching.ranked(hit for hit in hits if hit.signature.strength != "harmless")
    matches = list(_matches(suspects, log, around))
    last = Clues(log, span, around) if (span := log.last_error()) else None
    if last and (found := _skew_behind(suspects, matches, last)):
        matches = [found, *(match for match in matches if match.status == "warn" and match.id != found.id)]
    is_explained = bool(matches) and matches[0].status == "fail"
    return Explanation(
        matches=tuple(advice.completed(match, around) for match in matches),
        harmless=_harmless(hits, log, last),
        unexplained=log.quote(last.span) if last and not is_explained else "",
        outline=_outline(last) if last and not is_explained else "",
        error=log.quote(last.span) if last else "".join(matches[0].evidence) if matches else "",
        trail=users_trail(log, last.span[0]) if last else (),
    )


def _matches(suspects: list[matching.Suspect], log: Log, around: Surroundings) -> Iterator[Finding]:
    shown = {suspect.hit.issue.id for suspect in suspects}
    for suspect in suspects:
        hit, signature = suspect.hit, suspect.hit.signature
        match = hit.finding or specifics.of(hit.issue.id, signature, Clues(log, hit.span, around))
        yield replace(
            match,
            status="warn" if suspect.leading.warning else "fail",
            evidence=(log.quote(hit.span),),
            place=users_line(log, suspect.leading.span[0]),
        )
        for rival in signature.rivals if match.id == hit.issue.id else ():
            if rival not in shown:
                shown.add(rival)
                yield match_of(rival, warning=suspect.leading.warning, alternative=True)


def _skew_behind(suspects: list[matching.Suspect], matches: list[Finding], last: Clues) -> Finding | None:
    """The versions can tell more than a wording does, unless that has named a cure or another kind of cause."""
    first = matches[0] if matches and matches[0].status == "fail" else None
    if first and (first.remedy or not (first.id in skew.KINDS or suspects[0].hit.weak)):
        return None
    clues = Clues(last.log, suspects[0].hit.span, last.around) if first else last
    found = skew.find(clues, first.id if first and first.id in skew.KINDS else None)
    return found and replace(found, evidence=(clues.log.quote(clues.span),), place=users_line(clues.log, clues.span[0]))


def _harmless(hits: list[matching.Hit], log: Log, last: Clues | None) -> tuple[str, ...]:
    crash = log.squeezed[log.traceback_at(last.span[0])[0] : last.span[1]] if last else b""
    harmless = {
        hit.span[0]: hit.span
        for hit in hits
        if hit.signature.strength == "harmless"
        and not (hit.signature.predicts and phrase(hit.signature.predicts).is_in(crash))
    }
    return tuple(dict.fromkeys(log.quote(harmless[position]) for position in sorted(harmless)))


def _outline(clues: Clues) -> str:
    """Which library raised an unknown error, and who had called it."""
    around, raiser = clues.around, clues.frames.raiser
    if not (raiser and clues.is_about("STACK")):
        return ""
    caller, place = clues.frames.caller_of(raiser), users_line(clues.log, clues.span[0])
    parts = [_("It was raised in {package}.").format(package=around.label(around.package_of(raiser)))]
    if caller:
        parts.append(_("{package} had called that.").format(package=around.label(around.package_of(caller))))
    if place:
        parts.append(_("Your last line on the way is {file}, line {line}.").format(file=place.file, line=place.line))
    return " ".join(parts)
