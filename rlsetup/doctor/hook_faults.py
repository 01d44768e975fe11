"""Whether rlsetup's own start-up hook still works, and is still needed."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from rlsetup.components.mujoco import frames
from rlsetup.environment import startup_hook
from rlsetup.environment.interpreter import Target
from rlsetup.known_issues.verdicts import warning
from rlsetup.model.findings import Finding
from rlsetup.model.probes import ProbeResult
from rlsetup.model.remedies import Unhook
from rlsetup.system import child
from rlsetup.system.language import _

_DEADLINE_SECONDS = 60


def faults(target: Target) -> Iterator[Finding]:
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
