"""One repair: what it is for, what it does, and how it went."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from rlsetup.model import remedies
from rlsetup.model.findings import Finding
from rlsetup.model.remedies import Remedy
from rlsetup.system.language import _

Outcome = Literal["planned", "declined", "failed", "ineffective", "rolled-back", "uncovered", "repaired"]
"""`uncovered` removed its own fault, and the check now fails for another. `rolled-back` broke something else."""


@dataclass(frozen=True)
class Action:
    finding: Finding
    remedy: Remedy
    outcome: Outcome = "planned"
    note: str = ""
    """Why it failed, or what it broke."""

    @property
    def helped(self) -> bool:
        return self.outcome in ("uncovered", "repaired")

    def to_json(self) -> dict[str, object]:
        description = describe(self.remedy)
        return {"id": self.finding.id, "description": description, "outcome": self.outcome, "note": self.note}


def describe(remedy: Remedy) -> str:
    match remedy:
        case remedies.Replan() | remedies.Reinstall() | remedies.Require():
            return _describe_packages(remedy)
        case remedies.Rebase() | remedies.Relocate() | remedies.SetAside() | remedies.EscapePathFiles():
            return _describe_files(remedy)
        case remedies.Unhook(paths):
            return _("Have this Python stop using {paths}").format(paths=_listed(paths))
        case remedies.AddDllFolder(folder):
            return _("Have this Python search {folder} for DLLs").format(folder=folder)
        case remedies.Preload(library):
            return _("Have this Python load {library} ahead of any other copy").format(library=library)
        case remedies.SetVariable(name, None):
            return _("Have this Python ignore the present value of {name}").format(name=name)
        case remedies.SetVariable(name, value):
            return _("Have this Python start with {name}={value}").format(name=name, value=value)
        case remedies.SoftwareOpenGL():
            return _("Add software OpenGL (Mesa) to this environment; it is slower than a graphics driver")


def _describe_packages(remedy: remedies.Replan | remedies.Reinstall | remedies.Require) -> str:
    match remedy:
        case remedies.Replan(replace):
            return _("Install builds of {packages} that fit").format(packages=_listed(replace))
        case remedies.Reinstall(packages):
            return _("Reinstall {packages}").format(packages=_listed(packages))
        case remedies.Require((), remove):
            return _("Remove {packages}").format(packages=_listed(remove))
        case remedies.Require(requirements):
            return _("Install {packages}").format(packages=_listed(requirements))


def _describe_files(remedy: remedies.Rebase | remedies.Relocate | remedies.SetAside | remedies.EscapePathFiles) -> str:
    match remedy:
        case remedies.SetAside(paths):
            return _("Move aside {paths}").format(paths=_listed(paths))
        case remedies.EscapePathFiles(paths):
            return _("Rewrite {paths} in ASCII, with the same meaning").format(paths=_listed(paths))
        case remedies.Rebase(series, None):
            return _("Have uv fetch Python {series}, and connect this venv to it; its packages stay").format(
                series=series
            )
        case remedies.Rebase(series, base):
            words = _("Connect this venv to Python {series} at {base}; its packages stay")
            return words.format(series=series, base=base)
        case remedies.Relocate(paths):
            return _("Write the new path into {paths}").format(paths=_listed(path.name for path in paths))


def _listed(things: Iterable[object]) -> str:
    return ", ".join(map(str, things))
