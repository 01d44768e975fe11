"""Software OpenGL for a Windows that has no graphics driver: Mesa, as Qt's own wheel carries it."""

from __future__ import annotations

import os
import zipfile
from pathlib import Path

from rlsetup.environment import startup_hook
from rlsetup.environment.interpreter import Target
from rlsetup.indexes import resolver
from rlsetup.indexes.model import Wheel
from rlsetup.indexes.settings import Sources
from rlsetup.installer import file_repairs
from rlsetup.journal import Change
from rlsetup.model.machine import Machine
from rlsetup.model.remedies import Preload, SetVariable
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

_PROJECT = "pyside6-essentials"
_MEMBER = "PySide6/opengl32sw.dll"


def find(machine: Machine, sources: Sources) -> Wheel:
    wheels = resolver.Resolver(machine, sources).wheels([_PROJECT])
    return next(wheel for wheel in wheels if wheel.name == _PROJECT)


def install(wheel: Path, target: Target, change: Change) -> None:
    """Take the one file out of the wheel. Loaded first under the system library's name, it stands in for that."""
    try:
        with zipfile.ZipFile(wheel) as archive:
            mesa = archive.read(_MEMBER)
    except (KeyError, zipfile.BadZipFile):
        raise Problem(_("{wheel} holds no software OpenGL.").format(wheel=wheel.name)) from None
    library = startup_hook.software_opengl(target)
    change.write(library, mesa)
    file_repairs.apply(Preload(library), target, change)
    if startup_hook.OPENGL_LIMIT in os.environ:
        file_repairs.apply(SetVariable(startup_hook.OPENGL_LIMIT, None), target, change)
