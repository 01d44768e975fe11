"""What the mechanisms have in common."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rlsetup.explain.clues import Clues
from rlsetup.model.findings import Finding


class Answer(NamedTuple):
    finding: Finding
    weak: bool = False
    """Only the outline is known, so a signature that matches says more."""


@dataclass(frozen=True)
class Mechanism:
    patterns: Sequence[str]
    """For text without white space, in which all quotes are single and all slashes forward."""
    answer: Callable[[re.Match[str], Clues], Answer | None]
