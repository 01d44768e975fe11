"""What the doctor concludes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from rlsetup.model.remedies import Remedy
from rlsetup.system import shell

Status = Literal["ok", "warn", "fail", "skip"]
Area = Literal["python", "gpu", "torch", "torchrl", "mujoco", "gymnasium", "rendering", "packages"]


@dataclass(frozen=True)
class Finding:
    """One verdict. A problem's `id` is that of a kind; a healthy or skipped area's is the area's name."""

    id: str
    area: Area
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
