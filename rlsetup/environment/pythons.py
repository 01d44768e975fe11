"""The Pythons that are installed on this computer, and which of them to make a new environment from."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rlsetup.environment import interpreter, location
from rlsetup.environment.interpreter import Target
from rlsetup.system import background, paths, process, registry, state, textfiles
from rlsetup.system.errors import BadInput

_HIVES: tuple[registry.Hive, ...] = ("HKEY_CURRENT_USER", "HKEY_LOCAL_MACHINE")
_CONDA_FOLDERS = ("miniconda3", "anaconda3", "miniforge3", "mambaforge", "micromamba")
_NAMES = ("python", "python3", *(f"python3.{minor}" for minor in range(8, 20)))
_LAUNCHER_DEADLINE_SECONDS = 10
_AT_ONCE = 8
# torchvision excludes this release.
_AVOIDED = "3.14.1"


def find() -> tuple[Target, ...]:
    """Each installation that starts, once, rlsetup's own first. A venv is no installation."""
    found: dict[tuple[Path, str], Target] = {}
    for target in background.each(_describe, _candidates(), _AT_ONCE):
        if target and target.kind != "venv":
            found.setdefault((target.prefix.resolve(), target.version), target)
    return tuple(found.values())


def choose(found: Iterable[Target], wanted_series: Sequence[str]) -> Target | None:
    """The Python of the earliest wanted series that the stack's wheels fit; among equals, the first found."""
    usable = (target for target in found if target.series in wanted_series and _takes_the_wheels(target))
    return min(usable, key=lambda target: (wanted_series.index(target.series), _drawbacks(target)), default=None)


def _takes_the_wheels(target: Target) -> bool:
    windows_on_arm = (target.os, target.arch) == ("windows", "arm64")
    return target.implementation == "cpython" and target.bits == 64 and not target.free_threaded and not windows_on_arm


def _drawbacks(target: Target) -> tuple[bool, ...]:
    """The Store's Python redirects writes to a folder of its own; a conda environment may be deleted any day."""
    from_store = "windowsapps" in str(target.prefix).lower()
    return (target.version == _AVOIDED, from_store, target.kind == "conda" and not target.is_conda_base)


def _describe(python: Path) -> Target | None:
    with contextlib.suppress(interpreter.StartFailure):
        return interpreter.describe(location.Location(python, "path"))
    return None


def _candidates() -> list[Path]:
    from_bundles = _folders_in(state.home() / "pythons")
    roots = (Path(sys.base_prefix), *from_bundles, *_uv_roots(), *_conda_roots())
    own, *managed = map(_interpreter_in, roots)
    # One prefix, such as /usr, can hold several versions, so rlsetup's own is also asked for by name.
    exact = Path(sys.base_prefix, "bin", "python{}.{}".format(*sys.version_info))
    distinct: dict[str, Path] = {}
    for python in filter(None, (exact, own, *_from_launcher(), *_from_registry(), *_on_path(), *managed)):
        if os.access(python, os.X_OK) and not paths.is_store_stub(python):
            in_venv = os.access(location.Location(python).root / "pyvenv.cfg", os.F_OK)
            # A venv's Python is a link to the installation, which then stands for it.
            distinct.setdefault(os.path.realpath(python), Path(os.path.realpath(python)) if in_venv else python)
    return list(distinct.values())


def _interpreter_in(root: Path) -> Path | None:
    with contextlib.suppress(OSError):
        return location.interpreter_in(root)
    return None


def _from_launcher() -> list[Path]:
    """`py -0p` prints lines such as ` -V:3.11 *   C:\\Python311\\python.exe`."""
    if sys.platform == "win32" and (launcher := next(location.programs_on_path("py.exe"), None)):
        listing = process.run([launcher, "-0p"], deadline=_LAUNCHER_DEADLINE_SECONDS).stdout
        return [Path(path) for path in re.findall(r"[A-Za-z]:\\.*\.exe", listing)]
    return []


def _from_registry() -> Iterator[Path]:
    """As PEP 514 lays them out."""
    for hive in _HIVES:
        for company in registry.subkeys(r"Software\Python", hive):
            for tag in registry.subkeys(rf"Software\Python\{company}", hive):
                values = registry.values(rf"Software\Python\{company}\{tag}\InstallPath", hive)
                if executable := values.get("ExecutablePath"):
                    yield Path(executable)
                elif folder := values.get(""):
                    yield Path(folder, "python.exe")


def _on_path() -> Iterator[Path]:
    for name in _NAMES:
        yield from location.programs_on_path(f"{name}.exe" if sys.platform == "win32" else name)


def _uv_roots() -> list[Path]:
    if named := os.environ.get("UV_PYTHON_INSTALL_DIR"):
        return _folders_in(Path(named))
    if sys.platform == "win32":
        data = Path(os.environ.get("APPDATA") or Path.home() / "AppData/Roaming")
    else:
        data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    return _folders_in(data / "uv" / "python")


def _conda_roots() -> Iterator[Path]:
    bases = [Path.home() / name for name in _CONDA_FOLDERS]
    if program := os.environ.get("CONDA_EXE"):
        bases.append(Path(program).parent.parent)
    if prefix := os.environ.get("MAMBA_ROOT_PREFIX"):
        bases.append(Path(prefix))
    for base in bases:
        yield from (base, *_folders_in(base / "envs"))
    with contextlib.suppress(BadInput, OSError):
        listed = textfiles.read(Path.home() / ".conda" / "environments.txt").replace("\0", "").splitlines()
        yield from filter(Path.is_absolute, (Path(line.strip()) for line in listed))


def _folders_in(folder: Path) -> list[Path]:
    with contextlib.suppress(OSError):
        return sorted(folder.iterdir(), reverse=True)
    return []
