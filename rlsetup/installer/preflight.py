"""Everything that would stop an install half way, found before it starts."""

from __future__ import annotations

import contextlib
import os
import shutil
import uuid
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

import psutil

from rlsetup.environment import host
from rlsetup.system import errors, lifetime
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

# Windows' MAX_PATH of 260 counts the closing NUL.
_LONGEST_PATH = 259
_SPARE_BYTES = 50_000_000
_BINARIES = (".dll", ".pyd", ".exe", ".so")


def nearest_existing(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if folder.exists())


def check_writable(folder: Path) -> None:
    """By trying it: on Windows, os.access doesn't know about access lists."""
    existing = nearest_existing(folder)
    trial = existing / f".rlsetup-{uuid.uuid4().hex[:8]}"
    try:
        trial.mkdir()
        trial.rmdir()
    except OSError as error:
        error.filename = str(existing)
        raise errors.from_os_error(error) from error


def check_space(demands: Iterable[tuple[Path, int]]) -> None:
    """Each demand is a folder and a number of bytes. Demands on the same drive add up."""
    totals: Counter[int] = Counter()
    for folder, size in demands:
        existing = nearest_existing(folder)
        drive = existing.stat().st_dev
        totals[drive] += size
        free = shutil.disk_usage(existing).free
        if size and free < totals[drive] + _SPARE_BYTES:
            message = _("{path} needs {needed:,} MB, but its drive has only {free:,} MB free.")
            needed = (totals[drive] + _SPARE_BYTES) // 1_000_000
            raise errors.disk_full(message.format(path=folder, needed=needed, free=free // 1_000_000))


def check_path_length(files: Iterable[str]) -> None:
    longest = max(files, key=len, default="")
    if len(longest) > _LONGEST_PATH and not host.allows_long_paths():
        message = _("A file's path would be {length} characters long, and Windows allows {limit}: {path}")
        raise Problem(
            message.format(length=len(longest), limit=_LONGEST_PATH, path=longest),
            _("Use a shorter folder, or have an administrator enable long paths."),
            id="long-path",
            commands=[["rlsetup", "install", "--env", r"C:\rl"]],
        )


def check_not_in_use(files: Iterable[Path]) -> None:
    """Windows won't let a loaded library be replaced, and on Linux its program would crash at the next import."""
    binaries = {_comparable(file) for file in files if file.suffix.lower() in _BINARIES or ".so." in file.name}
    users = [f"{lifetime.name_of(program)} (PID {program.pid})" for program in _programs_using(binaries)]
    if users:
        raise Problem(
            _("Files that must be replaced are in use by {programs}.").format(programs=", ".join(users)),
            _("Close it (a script, a notebook kernel or an editor's Python), then try again. Nothing was changed."),
            id="install-access-denied",
        )


def _programs_using(binaries: Collection[str]) -> list[psutil.Process]:
    users = []
    # macOS doesn't show what a process has loaded.
    for program in psutil.process_iter() if binaries and hasattr(psutil.Process, "memory_maps") else ():
        with contextlib.suppress(psutil.Error, OSError):
            if any(_comparable(region.path) in binaries for region in program.memory_maps()):
                users.append(program)
    return users


def _comparable(path: Path | str) -> str:
    return os.path.normcase(os.path.realpath(path))
