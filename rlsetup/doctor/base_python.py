"""A venv that has lost the Python it was made from. Its packages are whole, and any Python of that series runs them."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from rlsetup.environment import pythons, venvs
from rlsetup.environment.interpreter import StartFailure, Target
from rlsetup.known_issues.verdicts import failure
from rlsetup.model.findings import Finding
from rlsetup.model.remedies import Rebase
from rlsetup.system.language import _

_OTHER_SYSTEMS_SCRIPTS = "bin" if sys.platform == "win32" else "Scripts"
_NEW_ENVIRONMENT = (("rlsetup", "install", "--env", "rl"),)


def lost(error: StartFailure) -> Finding:
    """For a venv whose interpreter doesn't start even without its packages."""
    python, root = error.location.python, error.location.root
    if not python.parent.is_dir() and (root / _OTHER_SYSTEMS_SCRIPTS).is_dir():
        summary = _("this venv was made on another operating system")
        fix = _("Its packages don't run on this one. Make a new environment in another folder:")
        return failure("python-broken", "python", summary, fix=fix, commands=_NEW_ENVIRONMENT)
    home, series = venvs.config(root).get("home"), venvs.series(root)
    name = "python.exe" if sys.platform == "win32" else f"python{series or 3}"
    if home and not os.path.exists(Path(home, name)):  # noqa: PTH110 - it never raises
        summary = _("this venv was made from a Python in {folder}, which is gone").format(folder=home)
        return _finding(summary, series)
    return _finding(error.message, series, *error.outcome.last_words(2).splitlines())


def replaced(target: Target) -> Finding | None:
    """An upgrade has put another series in its place, so the venv starts but can't use its packages."""
    series = venvs.series(target.prefix) if target.kind == "venv" else None
    if series in (None, target.series):
        return None
    if target.os == "windows":  # One folder serves every series.
        stranded = venvs.compiled_for(target.site_packages) == {series}
    else:
        stranded = not any(target.site_packages.glob("*.dist-info"))
    summary = _("this venv was made for Python {series}, which {version} has replaced")
    return _finding(summary.format(series=series, version=target.version), series) if stranded else None


def _finding(summary: str, series: str | None, *evidence: str) -> Finding:
    if series is None or int(series.partition(".")[2]) < 8:
        fix = _("Put that Python back, or make a new environment in another folder:")
        return failure("python-broken", "python", summary, *evidence, fix=fix, commands=_NEW_ENVIRONMENT)
    base = pythons.choose(pythons.find(), [series])
    fix = (
        _("Its packages need Python {series}. `rlsetup fix` connects it to one, and keeps them.")
        if base
        else _(
            "Its packages need Python {series}, and none is installed. `rlsetup fix` has uv fetch one; if that can't "
            "be done, install the 64-bit Python {series} and run it again."
        )
    )
    remedy = Rebase(series, base.python if base else None)
    return failure("python-broken", "python", summary, *evidence, fix=fix.format(series=series), remedy=remedy)
