"""What is known about one kind of failure. The fields are the keys of the catalogue's TOML files."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from rlsetup.known_issues.phrases import phrase, squeeze

Strength = Literal["sure", "weak", "warning", "harmless"]
"""`weak` counts only where the log holds nothing sure; a `warning` didn't stop the program."""


@dataclass(frozen=True)
class Signature:
    """How a known issue shows in a log.

    Every text here is a phrase: `{a|b}` is either wording, `*` a short gap, and `#` a number or a version. Case,
    spaces, line breaks, the style of quotes and the direction of slashes don't count. In a condition, `|` needs no
    braces.
    """

    phrases: tuple[str, ...]
    on: str = ""
    """Must be in the failing line of code or its message."""
    near: str = ""
    """Must be in the same traceback."""
    given: str = ""
    """Must be somewhere in the log."""
    or_alone: bool = False
    """`given` is waived for a fragment that has lost the top of its traceback and names no package."""
    whole_word: bool = False
    """No letter may follow the phrase, so that `torch` isn't `torchlight`."""
    unless: str = ""
    """Must not be in the same traceback."""
    strength: Strength = "sure"
    note: str = ""
    """What this wording adds to the issue's cause."""
    rivals: tuple[str, ...] = ()
    """Ids of less likely issues that look the same in a log."""
    cure: str = ""
    """With one, it and the note take the place of the issue's cause, remedy and example."""
    requires: str = ""
    """A requirement that cures it. Where the environment meets that already, the signature doesn't count."""
    beside: str = ""
    """A requirement. The signature counts only where the installed release is known to meet it."""
    rewrite: tuple[str, str] | None = None
    """A regular expression for the user's line, and its replacement."""
    predicts: str = ""
    """A `harmless` warning is none where a traceback has this."""


@dataclass(frozen=True)
class Example:
    """A few lines of code with the fault, and without it."""

    before: str
    after: str


@dataclass(frozen=True)
class KnownIssue:
    """The one definition that `doctor`, `fix`, `explain` and the docs share."""

    id: str
    title: str
    cause: str
    remedy: str
    avoid: str = ""
    """Popular advice that is useless or harmful."""
    signatures: tuple[Signature, ...] = ()
    example: Example | None = None
    leads_to: tuple[str, ...] = ()
    """Ids of issues that are only symptoms where a log shows this one too."""

    def is_mentioned_in(self, text: str) -> bool:
        """For text that is known to be about this stack, so that only the signatures' own phrases count."""
        squeezed = squeeze(text)
        sources = (source for one in self.signatures if not (one.given or one.on) for source in one.phrases)
        return any(phrase(source).is_in(squeezed) for source in sources)
