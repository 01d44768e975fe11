"""Decide which Python is the target, without starting any."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from rlsetup.system import paths, state
from rlsetup.system.errors import BadInput, Problem
from rlsetup.system.language import N_, _

Origin = Literal["named", "active", "folder", "remembered", "path"]

_INTERPRETERS = ("Scripts/python.exe", "python.exe") if sys.platform == "win32" else ("bin/python", "bin/python3")
_TOOL_MARKS = ("uv-receipt.toml", "pipx_metadata.json", "rlsetup-tool.txt")
_REASONS = {
    "active": N_("Chosen because it is the active environment."),
    "folder": N_("Chosen because it is this folder's .venv."),
    "remembered": N_("Chosen because rlsetup made it last: no environment is active, and this folder has no .venv."),
    "path": N_("Chosen because it is `python` on PATH: no environment is active, and this folder has no .venv."),
}


@dataclass(frozen=True)
class Location:
    """An interpreter, and the rule that chose it."""

    python: Path
    origin: Origin = "named"

    @property
    def root(self) -> Path:
        """The environment's folder, going by the path alone."""
        folder = self.python.parent
        return folder.parent if folder.name.lower() in ("scripts", "bin") else folder

    @property
    def is_environment(self) -> bool:
        """If not, `root` may be anything: the interpreter may be a link, or a shim of pyenv's."""
        return (self.root / "pyvenv.cfg").exists() or (self.root / "conda-meta").is_dir()

    @property
    def is_conda_base(self) -> bool:
        return (self.root / "condabin").is_dir()

    @property
    def is_guess(self) -> bool:
        """Whether nothing that the user has typed, activated or gone into points to it."""
        return self.origin in ("remembered", "path")

    @property
    def reason(self) -> str:
        """Why it was chosen; nothing, if the user named it."""
        return _(_REASONS[self.origin]) if self.origin in _REASONS else ""

    @property
    def shown(self) -> Path:
        return self.root if self.is_environment else self.python


def locate(name: str | None = None) -> Location:
    """The Python that `--python` names, else the first that the rules in docs/scripting.md find."""
    if name is not None:
        return named(name)
    if found := next(_candidates(), None):
        return found
    raise Problem(
        _("No Python environment was found."),
        _("Name one with --python, or make one:"),
        id="python-missing",
        commands=[["rlsetup", "install"]],
    )


def named(name: str) -> Location:
    """An interpreter given by its path, its environment's folder, or its name on PATH."""
    path = paths.typed(name)
    if name and path.is_dir():
        if python := interpreter_in(path):
            return Location(python)
        raise BadInput(_("There is no Python in the folder {path}.").format(path=path))
    if found := path if path.is_file() or _lost_by_venv(path) else shutil.which(name):
        return Location(Path(found).absolute())
    raise BadInput(
        _("There is no Python at {path}.").format(path=name),
        _("--python takes an interpreter or an environment's folder."),
    )


def interpreter_in(folder: Path) -> Path | None:
    """A venv that has lost its interpreter still counts: it must be examined, not passed over for another."""
    pythons = [folder / name for name in _INTERPRETERS]
    return next(filter(Path.is_file, pythons), pythons[0] if _lost_by_venv(pythons[0]) else None)


def active() -> Location | None:
    """The activated venv or conda environment."""
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        folder = os.environ.get(variable)
        if folder and not _is_private(Path(folder)) and (python := interpreter_in(Path(folder).absolute())):
            return Location(python, "active")
    return None


def on_path() -> Location | None:
    """What `python` runs in the user's shell, leaving out rlsetup's private environment and the Store's stub."""
    for name in ("python.exe",) if sys.platform == "win32" else ("python", "python3"):
        for folder in filter(None, os.get_exec_path()):
            found = Location(Path(folder.strip('"'), name).absolute(), "path")
            if (
                os.access(found.python, os.X_OK)
                and not _is_private(found.root)
                and not paths.is_store_stub(found.python)
            ):
                return found
    return None


def programs_on_path(name: str) -> Iterator[Path]:
    """Every program of this file name on PATH. Unlike `shutil.which`, it never looks in the working directory."""
    for folder in os.get_exec_path():
        program = Path(folder.strip('"'), name)
        if program.is_absolute() and os.access(program, os.X_OK):
            yield program


def remember(root: Path) -> None:
    """Make this environment the target wherever no other is named, active or near."""
    state.save(_memory(), {"environment": str(root)})


def _candidates() -> Iterator[Location]:
    if found := active():
        yield found
    if python := interpreter_in(Path.cwd() / ".venv"):
        yield Location(python, "folder")
    remembered = state.load(_memory()).get("environment")
    if isinstance(remembered, str) and (python := interpreter_in(Path(remembered))):
        yield Location(python, "remembered")
    if found := on_path():
        yield found


def _lost_by_venv(python: Path) -> bool:
    root = Location(python).root
    return (python.is_symlink() or python == root / _INTERPRETERS[0]) and (root / "pyvenv.cfg").is_file()


def _is_private(root: Path) -> bool:
    """Whether this is the environment that uvx, pipx or start.py made for rlsetup itself."""
    if root.resolve() != Path(sys.prefix).resolve():
        return False
    in_cache = any((folder / "CACHEDIR.TAG").is_file() for folder in root.resolve().parents[:2])
    return in_cache or any((root / mark).is_file() for mark in _TOOL_MARKS)


def _memory() -> Path:
    return state.home() / "last-environment.json"
