"""Explain a log."""

from __future__ import annotations

from collections.abc import Iterator

from rlsetup.explain import matching, specifics
from rlsetup.explain.clues import Clues
from rlsetup.explain.log import Log, users_line
from rlsetup.explain.model import Explanation, match_of
from rlsetup.model.findings import Finding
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
        unexplained="" if matches and matches[0].status == "fail" else log.last_error(),
    )


def _matches(suspects: list[matching.Suspect], log: Log) -> Iterator[Finding]:
    shown = {suspect.hit.issue.id for suspect in suspects}
    for suspect in suspects:
        yield _match(suspect, log)
        for rival in suspect.hit.signature.rivals:
            if rival not in shown:
                shown.add(rival)
                yield match_of(rival, warning=suspect.leading.warning, alternative=True)


def _match(suspect: matching.Suspect, log: Log) -> Finding:
    hit = suspect.hit
    place = users_line(log, suspect.leading.span[0])
    evidence, warning = (log.quote(hit.span),), suspect.leading.warning
    match = match_of(hit.issue.id, _(hit.signature.note), warning=warning, evidence=evidence, place=place)
    return specifics.add(match, Clues(log, hit.span))
