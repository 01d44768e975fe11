"""What time does to an environment that once worked: its Python changes, it moves, or a repair goes stale."""

from __future__ import annotations

import os

from rlsetup.doctor import base_python, hook_faults
from rlsetup.environment import relocation
from rlsetup.environment.interpreter import Target
from rlsetup.known_issues.verdicts import warning
from rlsetup.model.findings import Finding
from rlsetup.model.remedies import Relocate
from rlsetup.system.language import _


def faults(target: Target) -> tuple[Finding, ...]:
    return tuple(filter(None, (base_python.replaced(target), _moved(target), *hook_faults.faults(target))))


def _moved(target: Target) -> Finding | None:
    if not (move := relocation.detect(target)):
        return None
    originals = [folder for folder in move.former if os.path.isfile(folder / "pyvenv.cfg")]  # noqa: PTH113
    summary = (
        _("this venv is a copy of {folder}, and its scripts still use and change that one")
        if originals
        else _("this venv was moved from {folder}, and its scripts still lead there")
    )
    folder, names = (originals or move.former)[0], ", ".join(path.name for path in move.files)
    return warning("venv-moved", "python", summary.format(folder=folder), names, remedy=Relocate(move.files))
