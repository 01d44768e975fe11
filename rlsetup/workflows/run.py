"""`rlsetup run`: a user's program, and the explanation if it fails."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from rlsetup.environment.interpreter import Target
from rlsetup.explain import endings, explainer
from rlsetup.explain.excerpt import LogExcerpt
from rlsetup.explain.model import Explanation
from rlsetup.system.running import program


@dataclass(frozen=True)
class Run:
    status: int
    crash: str = ""
    """Where it crashed, which the user hasn't seen yet."""
    explanation: Explanation | None = None
    """None unless it failed."""


def run(target: Target, arguments: Sequence[str]) -> Run:
    ending = program.run([str(target.python), *arguments], target.activation())
    if not ending.status or endings.was_interrupted(ending.status):
        return Run(ending.status)
    crash = ending.crash if endings.died_of(ending.crash, ending.status) else ""
    errors = LogExcerpt()
    errors.add(ending.errors + crash)
    return Run(ending.status, crash, endings.with_status(explainer.explain(errors.text()), ending.status))
