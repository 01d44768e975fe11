"""Explain a log."""

from __future__ import annotations

from collections.abc import Iterator

from rlsetup.explain import matching, specifics, tracebacks
from rlsetup.explain.clues import Clues
from rlsetup.explain.log import Log
from rlsetup.explain.model import Explanation, Match
from rlsetup.known_issues import catalogue
from rlsetup.system.language import _


def explain(text: str) -> Explanation:
    log = Log(text)
    hits = list(matching.hits_in(log))
    harmless = {hit.span[0]: hit for hit in hits if hit.signature.strength == "harmless"}
    suspects = matching.ranked(hit for hit in hits if hit.signature.strength != "harmless")
    matches = tuple(_matches(suspects, log))
    return Explanation(
        matches=matches,
        harmless=tuple(dict.fromkeys(log.quote(harmless[position].span) for position in sorted(harmless))),
        unexplained="" if matches and not matches[0].warning else log.last_error(),
    )


def _matches(suspects: list[matching.Suspect], log: Log) -> Iterator[Match]:
    shown = {suspect.hit.issue.id for suspect in suspects}
    for suspect in suspects:
        yield _match(suspect, log)
        for rival in suspect.hit.signature.rivals:
            if rival not in shown:
                shown.add(rival)
                yield Match(catalogue.get(rival), warning=suspect.leading.warning, alternative=True)


def _match(suspect: matching.Suspect, log: Log) -> Match:
    hit = suspect.hit
    match = Match(
        hit.issue,
        evidence=log.quote(hit.span),
        place=tracebacks.users_line(log, suspect.leading.span[0]),
        details=(_(hit.signature.note),) if hit.signature.note else (),
        warning=suspect.leading.warning,
    )
    return specifics.add(match, Clues(log, hit.span))
