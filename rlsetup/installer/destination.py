"""Where an install goes: an environment that exists, or one that is still to be made."""

from __future__ import annotations

import contextlib
import hashlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rlsetup.environment import location, pythons
from rlsetup.environment.interpreter import Target, describe, prefix_of
from rlsetup.environment.location import Location
from rlsetup.indexes.settings import Sources
from rlsetup.installer import preflight
from rlsetup.installer.conda import Conda
from rlsetup.installer.create_env import CondaCreator, EnvCreator, VenvCreator
from rlsetup.journal import files, history
from rlsetup.journal.history import Busy
from rlsetup.model.machine import Machine
from rlsetup.system import paths, state
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _


@dataclass(frozen=True)
class EnvLocation:
    """What the options say, before any Python is chosen. `python` is the environment's own, if it exists."""

    root: Path
    python: Location | None = None
    base: Location | None = None
    conda: Conda | None = None


@dataclass(frozen=True)
class Destination:
    """With a `creator`, `target` describes the environment as it will be once that has made it."""

    target: Target
    creator: EnvCreator | None = None


def find_place(
    env: Path | None, python: str | None, conda_name: str | None, project: Path | None = None
) -> EnvLocation:
    if conda_name is not None:
        if env or python:
            raise BadInput(_("--conda names the environment, so it can't be used with --env or --python."))
        conda = Conda.find()
        return _in_folder(conda.prefix_of(conda_name), conda=conda)
    named = None if python is None else location.named(python)
    if env:
        return _in_folder(paths.typed(env), base=named)
    if project and not named:
        return _in_folder(project / ".venv")
    active = location.active()
    # conda's base is active in every Anaconda prompt, so that alone doesn't mean it is wanted.
    if chosen := named or (active if active and not active.is_conda_base else None):
        return EnvLocation(prefix_of(chosen), chosen)
    return _in_folder(Path.cwd() / ".venv")


def refreshed(place: EnvLocation) -> EnvLocation:
    """The same place, where an environment may have been made since."""
    return place if place.python else _in_folder(place.root, place.base, place.conda)


def select_python(place: EnvLocation, machine: Machine, suitable_series: Callable[[], Sequence[str]]) -> Destination:
    """Choose the Python of a new environment from `suitable_series()`, which lists the best first."""
    if place.python:
        return Destination(describe(place.python))
    _check_vacant(place)
    if place.base:
        return _venv_of(describe(place.base), place.root)
    wanted = suitable_series()
    if place.conda:
        target = _imagined(place.root, wanted[0], machine)
        return Destination(replace(target, kind="conda"), CondaCreator(place.conda, wanted[0]))
    if base := _installed_python(wanted):
        return _venv_of(base, place.root)
    return Destination(_imagined(place.root, wanted[0], machine), VenvCreator(None, wanted[0]))


@contextlib.contextmanager
def made(destination: Destination, sources: Sources) -> Iterator[Target]:
    """The environment, ready for packages. One that is made here is removed again if the block fails."""
    if destination.creator is None:
        yield destination.target
        return
    root = destination.target.prefix
    with _sole_creator(root):
        found_there = set(root.iterdir()) if root.exists() else None
        try:
            destination.creator.make(root, sources)
            yield describe(location.named(str(root)))
        except Busy:
            raise
        except BaseException:
            _remove_again(root, found_there)
            raise


@contextlib.contextmanager
def _sole_creator(root: Path) -> Iterator[None]:
    """The lock is outside the folder, which conda wants to be new, and which may be removed while the lock is held."""
    name = hashlib.sha256(os.fsencode(os.path.normcase(root.resolve()))).hexdigest()[:16]
    with history.exclusive(Path(tempfile.gettempdir(), f"rlsetup-{name}.lock"), root):
        if _in_folder(root).python:  # Another has made it since this run planned.
            raise Busy(root)
        yield


def _remove_again(root: Path, found_there: set[Path] | None) -> None:
    with contextlib.suppress(OSError):
        for entry in [root] if found_there is None else set(root.iterdir()) - found_there:
            files.delete(entry)


def _in_folder(root: Path, base: Location | None = None, conda: Conda | None = None) -> EnvLocation:
    python = location.interpreter_in(root)
    half_made = (state.folder_in(root) / VenvCreator.UNFINISHED).exists()
    return EnvLocation(root, Location(python) if python and not half_made else None, base, conda)


def _check_vacant(place: EnvLocation) -> None:
    root = place.root
    ours = state.folder_in(root).is_dir() or (place.conda and (root / "conda-meta").is_dir())
    if root.is_file() or (root.is_dir() and any(root.iterdir()) and not ours):
        raise BadInput(
            _("{path} holds other files and no working Python, so it is left alone.").format(path=root),
            _("Name a new or empty folder with --env."),
        )
    preflight.check_writable(root)


def _installed_python(wanted: Sequence[str]) -> Target | None:
    """The Python that runs rlsetup if it suits, since that is the one that the user reached for."""
    own = describe(Location(Path(getattr(sys, "_base_executable", sys.executable))))
    return pythons.choose([own], wanted) or pythons.choose(pythons.find(), wanted)


def _venv_of(base: Target, root: Path) -> Destination:
    target = replace(
        _laid_out(root, base.version, base.platform),
        bits=base.bits,
        implementation=base.implementation,
        free_threaded=base.free_threaded,
        glibc=base.glibc,
    )
    return Destination(target, VenvCreator(base.python, base.series))


def _imagined(root: Path, series: str, machine: Machine) -> Target:
    """A Python that isn't here yet. It will be a late patch release, which matters to few requirements."""
    system = {"windows": "win", "macos": "macosx"}.get(machine.os, machine.os)
    arch = "x86_64" if machine.arch == "x86" else machine.arch
    return replace(_laid_out(root, f"{series}.99", f"{system}-{arch}"), glibc=machine.glibc)


def _laid_out(root: Path, version: str, platform: str) -> Target:
    windows = platform.startswith("win")
    scripts = root / ("Scripts" if windows else "bin")
    library = root / ("Lib" if windows else f"lib/python{version.rpartition('.')[0]}")
    return Target(
        python=scripts / ("python.exe" if windows else "python"),
        origin="named",
        version=version,
        kind="venv",
        prefix=root,
        base_prefix=root,
        site_packages=library / "site-packages",
        scripts=scripts,
        platform=platform,
    )
