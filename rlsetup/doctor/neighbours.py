"""The other Pythons around the target: the shell's, pip's, and those that may have the torch that it lacks."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from rlsetup.environment import location, packages, pythons
from rlsetup.environment.interpreter import Target
from rlsetup.environment.location import Location
from rlsetup.system import state, textfiles

# pip is a script with this line at its top, or on Windows a small program with this line near its end.
_SHEBANG = re.compile(rb'#!"?((?:/|[A-Za-z]:\\)[^"\r\n\0]{1,1000}?python[\w.]*)"?\r?\n', re.IGNORECASE)
_TORCH_FILES = ("Lib/site-packages/torch/version.py", "lib/python3*/site-packages/torch/version.py")


def shell_python(target: Target) -> Path | None:
    """What `python` runs in the user's shell, if that isn't the target."""
    found = location.on_path()
    return found.python if found and not _same_environment(found.python, target.python) else None


def stray_pip(target: Target) -> Path | None:
    """The shell's `pip`, if it installs neither for the target nor for the shell's `python`."""
    pip, shell = _pip(), shutil.which("python") or shutil.which("python3")
    if pip is None:
        return None
    rightful = [target.python, *([Path(shell)] if shell else [])]
    return None if any(_same_environment(_owner(pip), python) for python in rightful) else pip


def pythons_with_torch(target: Target) -> tuple[Path, ...]:
    installations = (found.python for found in pythons.find() if "torch" in packages.installed(found))
    distinct = {_identity(python): python for python in (*_environments_with_torch(), *installations)}
    return tuple(python for identity, python in distinct.items() if identity != _identity(target.python))


def _environments_with_torch() -> Iterator[Path]:
    """Among those near the user's scripts, on PATH, and behind notebook kernels."""
    programs = (*filter(None, [shutil.which("python"), _pip()]), *_kernel_pythons())
    for root in (Path.cwd() / ".venv", Path.cwd() / "venv", *(Location(Path(program)).root for program in programs)):
        with contextlib.suppress(OSError, ValueError):
            if any(any(root.glob(pattern)) for pattern in _TORCH_FILES):
                yield from filter(None, [location.interpreter_in(root)])


def _kernel_pythons() -> Iterator[str]:
    jupyter = Path(platformdirs.user_data_dir("jupyter", appauthor=False, roaming=True))
    for kernel in sorted(jupyter.glob("kernels/*/kernel.json")):
        match state.load(kernel):
            case {"argv": [str(python), *_]}:
                yield python


def _pip() -> Path | None:
    found = shutil.which("pip")
    return Path(found).absolute() if found else None


def _owner(pip: Path) -> Path:
    """The interpreter that this pip runs. Without a readable shebang, its folder tells the environment."""
    with contextlib.suppress(OSError), pip.open("rb") as file:
        if shebang := _SHEBANG.search(file.read(textfiles.MEGABYTE)):
            return Path(textfiles.decode(shebang[1]))
    return pip


def _same_environment(one: Path, other: Path) -> bool:
    return _identity(one) == _identity(other)


def _identity(python: Path) -> str:
    """A venv's python is a link to its base's, so links are followed only outside a venv."""
    root = Location(python).root
    if not os.path.isfile(root / "pyvenv.cfg"):  # noqa: PTH113 - unlike Path.is_file(), it never raises
        root = Location(Path(os.path.realpath(python))).root
    return os.path.normcase(os.path.realpath(root))
