"""What `explain` concludes."""

from __future__ import annotations

from dataclasses import dataclass

from rlsetup.known_issues.model import KnownIssue
from rlsetup.system.language import _

Command = tuple[str, ...]


@dataclass(frozen=True)
class SourceLine:
    """A line of the user's own code."""

    file: str
    line: int
    code: str = ""


@dataclass(frozen=True)
class Match:
    """One kind, made specific to one log or script."""

    issue: KnownIssue
    evidence: str = ""
    place: SourceLine | None = None
    details: tuple[str, ...] = ()
    """What this case adds to the kind's cause."""
    steps: tuple[str, ...] = ()
    """What this case adds to the kind's remedy."""
    commands: tuple[Command, ...] = ()
    warning: bool = False
    """It didn't stop the program."""
    alternative: bool = False
    """Nothing points to it, but the log can't rule it out."""

    @property
    def cause(self) -> str:
        return " ".join((*self.details, _(self.issue.cause)))

    @property
    def fix(self) -> str:
        return " ".join((*self.steps, _(self.issue.remedy)))


@dataclass(frozen=True)
class Explanation:
    matches: tuple[Match, ...] = ()
    """Likeliest first."""
    harmless: tuple[str, ...] = ()
    unexplained: str = ""
    """The error that ended the program, if no match accounts for it."""

    @property
    def undecided(self) -> bool:
        return any(match.alternative for match in self.matches)

    @property
    def found_a_problem(self) -> bool:
        return any(not match.warning for match in self.matches)
