"""Find the known issues that a log shows, and order them by likelihood, with causes in place of their symptoms."""

from __future__ import annotations

import functools
import itertools
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from rlsetup.explain import excerpt
from rlsetup.explain.clues import Clues
from rlsetup.explain.log import Log, Span
from rlsetup.explain.mechanisms import drift, modules, tasks
from rlsetup.explain.surroundings import Surroundings
from rlsetup.known_issues import catalogue
from rlsetup.known_issues.model import KnownIssue, Signature
from rlsetup.known_issues.phrases import phrase
from rlsetup.model.findings import Finding

# A message that repeats thousands of times is judged by its first and last few appearances.
_APPEARANCES = 8
_MECHANISMS = (
    modules.MISSING,
    modules.ASKED_FOR,
    drift.NO_NAME,
    drift.NO_KEYWORD,
    tasks.RENUMBERED,
    tasks.UNREGISTERED,
)
_MORE_THAN_A_FRAGMENT = "Traceback (most recent|{site|dist}-packages|while importing"


@dataclass(frozen=True)
class Hit:
    issue: KnownIssue
    signature: Signature
    span: Span
    command: int
    """The number of the typed command whose output this is."""
    warning: bool
    finding: Finding | None = None
    """A mechanism's answer."""

    @property
    def weak(self) -> bool:
        return self.signature.strength == "weak"


def hits_in(log: Log, around: Surroundings) -> list[Hit]:
    """A signature is the exception to a mechanism, and what fails later in the same command may only follow from it."""
    hits = [hit for hit in _of_signatures(log, around) if not _is_contradicted(hit.signature, around)]
    for hit in sorted(_of_mechanisms(log, around), key=lambda hit: hit.span):
        firm = (other for other in hits if other.signature.strength == "sure" and not other.warning)
        end = log.failing_line_at(hit.span)[1] if hit.weak else hit.span[1]
        if not any(
            other.command == hit.command and other.span[0] < end and not _may_stand_beside(other, hit) for other in firm
        ):
            hits.append(hit)
    return hits


def _may_stand_beside(other: Hit, hit: Hit) -> bool:
    """A cause that leads to it takes over its rank."""
    return hit.issue.id in other.issue.leads_to


def _is_contradicted(signature: Signature, around: Surroundings) -> bool:
    is_cured = around.target and signature.requires and around.meets(signature.requires)
    return bool(is_cured or (signature.beside and not around.meets(signature.beside)))


def _of_mechanisms(log: Log, around: Surroundings) -> Iterator[Hit]:
    for mechanism in _MECHANISMS:
        for pattern in mechanism.patterns:
            for found in deque(re.finditer(pattern, log.dense), _APPEARANCES):
                start, clues = found.start(), Clues(log, found.span(), around)
                if log.is_warning(start) or log.is_cleanup_after_an_error(start) or log.was_survived(start):
                    continue
                if answer := mechanism.answer(found, clues):
                    # Programs also print such words of an import that they can do without.
                    is_weak = answer.weak or not (clues.error or log.last_error() is None)
                    signature = Signature((), strength="weak" if is_weak else "sure")
                    issue = catalogue.get(answer.finding.id)
                    yield Hit(issue, signature, found.span(), log.command_at(start), False, answer.finding)


def _of_signatures(log: Log, around: Surroundings) -> Iterator[Hit]:
    """In the catalogue's order, which within an issue is from the most specific signature to the least."""
    present = excerpt.for_the_catalogue().take(log.squeezed)

    @functools.cache
    def anywhere(condition: str) -> bool:
        """An environment's own log needn't show that it is about this stack."""
        is_waived = around.target is not None and catalogue.context("STACK") in condition
        return is_waived or phrase(condition).is_in(log.squeezed)

    for issue in catalogue.by_id().values():
        for signature in issue.signatures:
            for span in _appearances(signature, log, present):
                if _conditions_hold(signature, log, span, anywhere):
                    warning = signature.strength == "warning" or log.is_warning(span[0])
                    yield Hit(issue, signature, span, log.command_at(span[0]), warning)


def _appearances(signature: Signature, log: Log, present: set[bytes]) -> Iterator[Span]:
    for wanted in map(phrase, signature.phrases):
        if wanted.anchors & present:
            spans = wanted.spans(log.squeezed)
            yield from itertools.islice(spans, _APPEARANCES)
            yield from deque(spans, _APPEARANCES)


def _conditions_hold(signature: Signature, log: Log, span: Span, anywhere: Callable[[str], bool]) -> bool:
    def within(part: Span, condition: str) -> bool:
        return phrase(condition).is_in(log.squeezed[slice(*part)])

    traceback = log.traceback_at(span[0])
    return (
        (
            not signature.given
            or anywhere(signature.given)
            or (signature.or_alone and not anywhere(_MORE_THAN_A_FRAGMENT))
        )
        and (not signature.whole_word or log.ends_a_word(span[1]))
        and (not signature.on or within(log.failing_line_at(span), signature.on))
        and (not signature.near or within(traceback, signature.near))
        and not (signature.unless and within(traceback, signature.unless))
        and (signature.strength == "harmless" or not log.is_cleanup_after_an_error(span[0]))
    )


class Rank(NamedTuple):
    """Lower is likelier: errors before warnings, the last command before earlier ones, a chain's first error first."""

    warning: bool
    commands_ago: int
    weak: bool
    is_outline: bool
    position: int


@dataclass(frozen=True)
class Suspect:
    hit: Hit
    """The issue's most telling hit."""
    leading: Hit
    """Its best-ranked hit, or that of a symptom."""

    @property
    def rank(self) -> Rank:
        return _rank(self.leading)


def ranked(hits: Iterable[Hit]) -> list[Suspect]:
    by_issue: dict[str, list[Hit]] = {}
    for hit in hits:
        by_issue.setdefault(hit.issue.id, []).append(hit)
    suspects = [Suspect(min(own, key=_vagueness), min(own, key=_rank)) for own in by_issue.values()]
    causes = sorted(_without_symptoms(suspects), key=lambda suspect: suspect.rank)
    return [suspect for place, suspect in enumerate(causes) if not _is_outdone(suspect, causes[:place])]


def _rank(hit: Hit) -> Rank:
    return Rank(hit.warning, -hit.command, hit.weak, hit.weak and hit.finding is not None, hit.span[0])


def _vagueness(hit: Hit) -> tuple[bool, bool, int]:
    return hit.weak, hit.warning, -hit.command


def _without_symptoms(suspects: list[Suspect]) -> list[Suspect]:
    """A cause takes the rank of its symptoms, so a warning that explains the crash comes first."""
    causes = [suspect for suspect in suspects if not any(_explains(other, suspect) for other in suspects)]
    return [
        replace(
            cause, leading=min([cause, *(s for s in suspects if _explains(cause, s))], key=lambda s: s.rank).leading
        )
        for cause in causes
    ]


def _explains(cause: Suspect, symptom: Suspect) -> bool:
    return symptom.hit.issue.id in cause.hit.issue.leads_to and (symptom.hit.weak or not cause.hit.weak)


def _is_outdone(suspect: Suspect, likelier: list[Suspect]) -> bool:
    """A weak sign adds nothing once the same command's failure has an explanation."""
    return suspect.hit.weak and any(other.leading.command == suspect.leading.command for other in likelier)
