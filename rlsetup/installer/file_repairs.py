"""The repairs that change no package: the start-up hook, and files inside the environment."""

from __future__ import annotations

import os
from pathlib import Path

from rlsetup.environment import startup_hook
from rlsetup.environment.interpreter import Target
from rlsetup.installer import venv_repairs
from rlsetup.journal import Change
from rlsetup.model import remedies
from rlsetup.model.remedies import Remedy
from rlsetup.system import textfiles
from rlsetup.system.errors import Problem
from rlsetup.system.language import _


def apply(remedy: Remedy, target: Target | None, change: Change) -> None:
    """`target` is None if its Python doesn't start; files can be repaired even so."""
    match remedy:
        case remedies.SetAside(paths):
            change.set_aside([_inside(path, change.prefix) for path in paths])
        case remedies.EscapePathFiles(paths):
            for path in paths:
                change.write(_inside(path, change.prefix), escaped(textfiles.read(path), path.parent))
        case remedies.Rebase():
            venv_repairs.rebase(remedy, change)
        case remedies.Relocate():
            assert target is not None
            venv_repairs.relocate(target, change)
        case remedies.Unhook(paths):
            assert target is not None
            _unhook(paths, target, change)
        case _:
            assert target is not None
            settings = _with(remedy, startup_hook.load(target))
            change.write(startup_hook.hook_path(target), startup_hook.render(settings, target.prefix))


def escaped(path_file: str, folder: Path) -> bytes:
    """A .pth file in ASCII. A line that names a folder can hold no escapes, so it becomes the code that adds it."""

    def rewritten(line: str) -> str:
        if line.isascii() or line.startswith("#"):
            return line
        if line.startswith(("import ", "import\t")):
            return f"import sys; exec({line!a})"
        return startup_hook.path_line(os.path.normpath(folder / line.rstrip()))

    return "".join(f"{rewritten(line)}\n" for line in path_file.splitlines()).encode("ascii", "backslashreplace")


def _unhook(paths: tuple[Path, ...], target: Target, change: Change) -> None:
    settings, mesa = startup_hook.load(target).without(paths), startup_hook.software_opengl(target)
    if mesa in paths:
        settings = settings.without([startup_hook.OPENGL_LIMIT])
        change.remove(mesa)
    if settings == startup_hook.Settings():
        change.remove(startup_hook.hook_path(target))
    else:
        change.write(startup_hook.hook_path(target), startup_hook.render(settings, target.prefix))


def _with(remedy: Remedy, settings: startup_hook.Settings) -> startup_hook.Settings:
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
