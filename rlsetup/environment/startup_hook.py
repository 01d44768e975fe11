"""The start-up hook: one .pth file that Python runs before any script, so that scripts need no change."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from rlsetup.environment.interpreter import Target
from rlsetup.system import state

OPENGL_LIMIT = "MESA_GL_VERSION_OVERRIDE"
"""It would hold software OpenGL back too, so the hook removes it."""

_HEADING = "# Written by rlsetup. `rlsetup fix --undo` takes it back, and deleting this file switches it off."
_SETTINGS_MARK = "# settings: "

# Each step stands alone, because a folder that has gone must not cost the others.
# Libraries wait for the first import that needs them: loading one takes longer than the rest of Python's start.
_PROGRAM = """\
import os, sys
def attempt(step, *arguments):
    try:
        step(*arguments)
    except Exception as error:
        if sys.stderr:
            sys.stderr.write('rlsetup-startup.pth: %s: %s. Run `rlsetup fix`.\\n' % (arguments[0], error))
def override(name, value, replaces):
    if name not in os.environ or os.environ[name] in replaces:
        os.environ.pop(name, None) if value is None else os.environ.update({name: value})
def add_folder(folder):
    os.add_dll_directory(folder)
    path = os.environ.get('PATH', '')
    if folder not in path.split(os.pathsep):
        os.environ['PATH'] = path + os.pathsep + folder
def load(library):
    import ctypes
    ctypes.CDLL(library)
class RlsetupPreloader:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in ('torch', 'mujoco', 'glfw', 'OpenGL', 'PyQt5', 'PyQt6', 'PySide2', 'PySide6'):
            while libraries:
                attempt(load, os.path.join(sys.prefix, libraries.pop(0)))
for variable in variables:
    attempt(override, *variable)
for folder in folders:
    attempt(add_folder, os.path.join(sys.prefix, folder))
if libraries:
    sys.meta_path.insert(0, RlsetupPreloader)
"""


@dataclass(frozen=True)
class Override:
    """Give a variable `value` (None removes it) if it is unset or one of `replaces`. Any other value is respected."""

    name: str
    value: str | None
    replaces: tuple[str, ...] = ()


@dataclass(frozen=True)
class Settings:
    variables: tuple[Override, ...] = ()
    folders: tuple[Path, ...] = ()
    """Searched for DLLs."""
    libraries: tuple[Path, ...] = ()
    """Loaded ahead of the stack."""

    def overriding(self, name: str, value: str | None, current: str | None) -> Settings:
        """These settings, with `value` in place of the variable's `current` value and of those replaced before."""
        earlier = [old for rule in self.variables if rule.name == name for old in rule.replaces]
        replaces = tuple(dict.fromkeys(earlier if current is None else [*earlier, current]))
        others = (rule for rule in self.variables if rule.name != name)
        return dataclasses.replace(self, variables=(*others, Override(name, value, replaces)))

    def searching(self, folder: Path) -> Settings:
        return dataclasses.replace(self, folders=tuple(dict.fromkeys([*self.folders, folder])))

    def preloading(self, library: Path) -> Settings:
        return dataclasses.replace(self, libraries=tuple(dict.fromkeys([*self.libraries, library])))

    def without(self, unwanted: Collection[Path | str]) -> Settings:
        """These settings, less some folders, libraries and variables."""
        return Settings(
            tuple(rule for rule in self.variables if rule.name not in unwanted),
            tuple(folder for folder in self.folders if folder not in unwanted),
            tuple(library for library in self.libraries if library not in unwanted),
        )


def software_opengl(target: Target) -> Path:
    return state.folder_in(target.prefix) / "software-opengl" / "opengl32.dll"


def path_line(folder: str) -> str:
    """The line of a .pth file that adds this folder, in ASCII."""
    return folder if folder.isascii() else f"import sys; {folder!a} in sys.path or sys.path.append({folder!a})"


def hook_path(target: Target) -> Path:
    return target.site_packages / "rlsetup-startup.pth"


def load(target: Target) -> Settings:
    """What the target's hook does; nothing, if it has none or it is damaged."""
    try:
        line = hook_path(target).read_text("ascii").partition(_SETTINGS_MARK)[2].partition("\n")[0]
        stored = json.loads(line)
        return Settings(
            tuple(Override(name, value, tuple(replaces)) for name, value, replaces in stored["variables"]),
            tuple(target.prefix / folder for folder in stored["folders"]),
            tuple(target.prefix / library for library in stored["libraries"]),
        )
    except (OSError, ValueError, LookupError, TypeError):
        return Settings()


def render(settings: Settings, prefix: Path) -> bytes:
    """The hook's file. It is ASCII, because Python reads it in the system's code page and dies on a stray byte."""
    values = {
        "variables": [dataclasses.astuple(rule) for rule in settings.variables],
        "folders": [_portable(folder, prefix) for folder in settings.folders],
        "libraries": [_portable(library, prefix) for library in settings.libraries],
    }
    record = json.dumps({"version": state.FORMAT_VERSION, **values})
    return f"{_HEADING}\n{_SETTINGS_MARK}{record}\nimport sys; exec({_PROGRAM!a}, {values!a})\n".encode("ascii")


def _portable(path: Path, prefix: Path) -> str:
    """Paths inside the environment are kept relative, so that they survive its move."""
    return str(path.relative_to(prefix) if path.is_relative_to(prefix) else path)
