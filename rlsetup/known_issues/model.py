"""What is known about one kind of failure."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Strength = Literal["sure", "weak", "warning", "harmless"]
"""`weak` counts only where the log holds nothing sure; a `warning` didn't stop the program."""


@dataclass(frozen=True)
class Signature:
    """How a kind shows in a log.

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
    """What this wording adds to the kind's cause."""
    rivals: tuple[str, ...] = ()
    """Ids of less likely kinds that look the same in a log."""


@dataclass(frozen=True)
class Example:
    """A few lines of code with the fault, and without it."""

    before: str
    after: str


@dataclass(frozen=True)
class KnownIssue:
    """The one definition that `doctor`, `fix`, `explain` and the docs share. Texts are marked with `N_`."""

    id: str
    title: str
    cause: str
    remedy: str
    avoid: str = ""
    """Popular advice that is useless or harmful."""
    signatures: tuple[Signature, ...] = ()
    example: Example | None = None
    leads_to: tuple[str, ...] = ()
    """Ids of kinds that are only symptoms where a log shows this one too."""


def shows(
    *phrases: str,
    on: str = "",
    near: str = "",
    given: str = "",
    or_alone: bool = False,
    whole_word: bool = False,
    unless: str = "",
    strength: Strength = "sure",
    note: str = "",
    rivals: tuple[str, ...] = (),
) -> Signature:
    """A signature that any one of `phrases` meets."""
    return Signature(phrases, on, near, given, or_alone, whole_word, unless, strength, note, rivals)
