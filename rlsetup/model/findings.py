"""What the doctor and `explain` conclude."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from rlsetup.model.remedies import Remedy
from rlsetup.system import shell

Status = Literal["ok", "warn", "fail", "skip"]


@dataclass(frozen=True)
class Finding:
    """One verdict. A problem's `id` is that of a known issue; a healthy or skipped area's is the area's name."""

    id: str
    area: str
    """The component that it is about, or `python` or `gpu`. A log or a script has none."""
    status: Status
    summary: str
    evidence: tuple[str, ...] = ()
    fix: str = ""
    commands: tuple[tuple[str, ...], ...] = ()
    remedy: Remedy | None = None
    """What `rlsetup fix` would do about it."""
    variables: tuple[tuple[str, str | None], ...] = ()
    """Variables for the user to set, or to remove where the value is None."""
    details: str = ""
    """A traceback or a program's output, which only `--verbose` shows."""
    place: SourceLine | None = None
    alternative: bool = False
    """Nothing points to it, but the evidence can't rule it out."""
    exact: bool = False
    """For `explain`: the facts have settled it, so the known issue's general cause, cure and example aren't added."""
    rewrite: tuple[str, str] | None = None
    """A regular expression for the user's line, and what to write for it."""

    @property
    def is_problem(self) -> bool:
        return self.status in ("warn", "fail")

    def to_json(self) -> dict[str, object]:
        lines = [*(shell.set_variable(*setting) for setting in self.variables), *map(shell.join, self.commands)]
        return {
            "id": self.id,
            "area": self.area,
            "status": self.status,
            "summary": self.summary,
            "evidence": list(self.evidence),
            "fix": "\n".join(filter(None, (self.fix, *lines))),
            "repairable": self.remedy is not None,
            "details": self.details,
        }


@dataclass(frozen=True)
class SourceLine:
    """A line of the user's own code."""

    file: str
    line: int
    code: str = ""
