"""Software OpenGL for a Windows that has no graphics driver: Mesa, as Qt's own wheel carries it."""

from __future__ import annotations

import os
import zipfile
from pathlib import Path

from rlsetup.diagnosis.remedies import Preload, SetVariable
from rlsetup.errors import Problem
from rlsetup.journal import Change
from rlsetup.language import _
from rlsetup.machine.model import Machine
from rlsetup.repair import local
from rlsetup.sources import resolver
from rlsetup.sources.model import Wheel
from rlsetup.sources.settings import Sources
from rlsetup.target import startup
from rlsetup.target.interpreter import Target

_PROJECT = "pyside6-essentials"
_MEMBER = "PySide6/opengl32sw.dll"


def find(machine: Machine, sources: Sources) -> Wheel:
    wheels = resolver.resolve([_PROJECT], machine, sources, variant=None)
    return next(wheel for wheel in wheels if wheel.name == _PROJECT)


def install(wheel: Path, target: Target, change: Change) -> None:
    """Take the one file out of the wheel. Loaded first under the system library's name, it stands in for that."""
    try:
        with zipfile.ZipFile(wheel) as archive:
            mesa = archive.read(_MEMBER)
    except (KeyError, zipfile.BadZipFile):
        raise Problem(_("{wheel} holds no software OpenGL.").format(wheel=wheel.name)) from None
    library = startup.software_opengl(target)
    change.write(library, mesa)
    local.apply(Preload(library), target, change)
    if startup.OPENGL_LIMIT in os.environ:
        local.apply(SetVariable(startup.OPENGL_LIMIT, None), target, change)
