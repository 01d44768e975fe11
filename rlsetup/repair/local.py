"""The repairs that change no package: the start-up hook, and files inside the environment."""

from __future__ import annotations

import os
from pathlib import Path

from rlsetup import textfiles
from rlsetup.diagnosis import remedies
from rlsetup.diagnosis.remedies import Remedy
from rlsetup.errors import Problem
from rlsetup.journal import Change
from rlsetup.language import _
from rlsetup.repair import venvs
from rlsetup.target import startup
from rlsetup.target.interpreter import Target


def apply(remedy: Remedy, target: Target | None, change: Change) -> None:
    """`target` is None if its Python doesn't start; files can be repaired even so."""
    match remedy:
        case remedies.SetAside(paths):
            change.set_aside([_inside(path, change.prefix) for path in paths])
        case remedies.EscapePathFiles(paths):
            for path in paths:
                change.write(_inside(path, change.prefix), escaped(textfiles.read(path), path.parent))
        case remedies.Rebase():
            venvs.rebase(remedy, change)
        case remedies.Relocate():
            assert target is not None
            venvs.relocate(target, change)
        case remedies.Unhook(paths):
            assert target is not None
            _unhook(paths, target, change)
        case _:
            assert target is not None
            settings = _with(remedy, startup.load(target))
            change.write(startup.hook_path(target), startup.render(settings, target.prefix))


def escaped(path_file: str, folder: Path) -> bytes:
    """A .pth file in ASCII. A line that names a folder can hold no escapes, so it becomes the code that adds it."""

    def rewritten(line: str) -> str:
        if line.isascii() or line.startswith("#"):
            return line
        if line.startswith(("import ", "import\t")):
            return f"import sys; exec({line!a})"
        return startup.path_line(os.path.normpath(folder / line.rstrip()))

    return "".join(f"{rewritten(line)}\n" for line in path_file.splitlines()).encode("ascii", "backslashreplace")


def _unhook(paths: tuple[Path, ...], target: Target, change: Change) -> None:
    settings, mesa = startup.load(target).without(paths), startup.software_opengl(target)
    if mesa in paths:
        settings = settings.without([startup.OPENGL_LIMIT])
        change.remove(mesa)
    if settings == startup.Settings():
        change.remove(startup.hook_path(target))
    else:
        change.write(startup.hook_path(target), startup.render(settings, target.prefix))


def _with(remedy: Remedy, settings: startup.Settings) -> startup.Settings:
    match remedy:
        case remedies.AddDllFolder(folder):
            return settings.searching(folder)
        case remedies.Preload(library):
            return settings.preloading(library)
        case remedies.SetVariable(name, value):
            return settings.overriding(name, value, current=os.environ.get(name))
    raise TypeError(f"{remedy} is not for the start-up hook")


def _inside(path: Path, prefix: Path) -> Path:
    if not path.parent.resolve().is_relative_to(prefix.resolve()):
        raise Problem(_("{path} is outside this environment, so it is left alone.").format(path=path))
    return path
