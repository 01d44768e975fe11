"""What `explain` concludes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from rlsetup.model.findings import Finding, SourceLine


@dataclass(frozen=True)
class Explanation:
    matches: tuple[Finding, ...] = ()
    """Likeliest first."""
    harmless: tuple[str, ...] = ()
    unexplained: str = ""
    """The error that ended the program, if no match accounts for it."""
    outline: str = ""
    """What is known of that error all the same."""
    error: str = ""
    """The last one, known or not."""
    trail: tuple[SourceLine, ...] = ()
    """The user's lines on the way to it, from the outermost."""
    unread: tuple[str, ...] = ()
    """Why some files of a folder were left out."""

    @property
    def undecided(self) -> bool:
        return any(match.alternative for match in self.matches)

    @property
    def found_a_problem(self) -> bool:
        return any(match.status == "fail" for match in self.matches)


def match_of(id: str, *details: str, warning: bool = False, **more: Any) -> Finding:
    """In a match, `summary` and `fix` hold only what this case adds to the known issue's cause and remedy."""
    return Finding(id, "", "warn" if warning else "fail", " ".join(filter(None, details)), **more)


def settled(id: str, cause: str, fix: str, **more: Any) -> Finding:
    return match_of(id, cause, fix=fix, exact=True, **more)


def adding(match: Finding, *details: str, fix: str = "") -> Finding:
    return replace(match, summary=" ".join((*details, match.summary)).strip(), fix=f"{match.fix} {fix}".strip())
