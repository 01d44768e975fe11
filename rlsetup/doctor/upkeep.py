"""What time does to an environment that once worked: its Python changes, it moves, or a repair goes stale."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from rlsetup.components.mujoco import frames
from rlsetup.environment import pythons, relocation, startup_hook, venvs
from rlsetup.environment.interpreter import StartFailure, Target
from rlsetup.known_issues.verdicts import failure, warning
from rlsetup.model.findings import Finding
from rlsetup.model.probes import ProbeResult
from rlsetup.model.remedies import Rebase, Relocate, Unhook
from rlsetup.system import child
from rlsetup.system.language import _

_OTHER_SYSTEMS_SCRIPTS = "bin" if sys.platform == "win32" else "Scripts"
_NEW_ENVIRONMENT = (("rlsetup", "install", "--env", "rl"),)
_DEADLINE_SECONDS = 60


def faults(target: Target) -> tuple[Finding, ...]:
    return tuple(filter(None, (_replaced_base(target), _moved(target), *_hook_faults(target))))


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


def lost_base(error: StartFailure) -> Finding:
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
        return _base_finding(summary, series)
    return _base_finding(error.message, series, *error.outcome.last_words(2).splitlines())


def _replaced_base(target: Target) -> Finding | None:
    """An upgrade has put another series in its place, so the venv starts but can't use its packages."""
    series = venvs.series(target.prefix) if target.kind == "venv" else None
    if series in (None, target.series):
        return None
    if target.os == "windows":  # One folder serves every series.
        stranded = venvs.compiled_for(target.site_packages) == {series}
    else:
        stranded = not any(target.site_packages.glob("*.dist-info"))
    summary = _("this venv was made for Python {series}, which {version} has replaced")
    return _base_finding(summary.format(series=series, version=target.version), series) if stranded else None


def _base_finding(summary: str, series: str | None, *evidence: str) -> Finding:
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


def _hook_faults(target: Target) -> Iterator[Finding]:
    settings, mesa = startup_hook.load(target), startup_hook.software_opengl(target)
    errors = {folder: _("the folder is gone") for folder in settings.folders if not os.path.isdir(folder)}  # noqa: PTH112
    errors |= _load_errors(target, settings.libraries)
    if errors:
        summary = _("the start-up hook can't use {paths}").format(paths=", ".join(map(str, errors)))
        yield warning("startup-hook-failed", "python", summary, *errors.values(), remedy=Unhook(tuple(errors)))
    others = [library for library in settings.libraries if library != mesa]
    if mesa in settings.libraries and mesa not in errors and (driver := _working_driver(target, others)):
        summary = _("software OpenGL is in use, although the graphics driver works now")
        yield warning("software-opengl-unneeded", "rendering", summary, driver, remedy=Unhook((mesa,)))


def _load_errors(target: Target, libraries: Sequence[Path]) -> dict[Path, str]:
    errors = {}
    for event in _try(target, libraries, draw=False).events if libraries else ():
        if "path" in event:  # A library that is never reported as tried has ended the process.
            errors[Path(event["path"])] = event.get("error", _("loading it crashes or hangs"))
    return {library: error for library, error in errors.items() if error}


def _working_driver(target: Target, libraries: Sequence[Path]) -> str | None:
    """The driver's name, if it draws the test scene both off screen and in a window."""
    report = _try(target, libraries, draw=True)
    drawn = [report.last(probe) or {} for probe in ("off_screen", "window")]
    if all(frames.rendered(ProbeResult(facts=facts)) for facts in drawn):
        return f"OpenGL {drawn[0].get('opengl', '?')}, {drawn[0].get('renderer', '?')}"
    return None


def _try(target: Target, libraries: Sequence[Path], *, draw: bool) -> child.Report:
    # The hook hides this limit for the sake of software OpenGL, and without that it is back.
    limit = {name: value for name, value in os.environ.items() if name == startup_hook.OPENGL_LIMIT}
    with tempfile.TemporaryDirectory(prefix="rlsetup-", ignore_cleanup_errors=True) as scratch:
        request = {"libraries": list(map(str, libraries)), "draw": draw, "variables": limit, "scratch": scratch}
        return child.launch(target.python, "checks.hook", request, deadline=_DEADLINE_SECONDS, env=target.activation())
