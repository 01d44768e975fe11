"""Moving and deleting files and trees, in ways that can be repeated after an interruption."""

from __future__ import annotations

import contextlib
import errno
import functools
import os
import shutil
import stat
import uuid
from pathlib import Path

from rlsetup.system import state

_JUNCTION = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT


def present(path: Path) -> bool:
    return os.path.lexists(path)


def is_folder(path: Path) -> bool:
    """A link to a folder is none, nor is a Windows junction: what is behind them is someone else's."""
    try:
        status = path.lstat()
    except OSError:
        return False
    return stat.S_ISDIR(status.st_mode) and getattr(status, "st_reparse_tag", 0) != _JUNCTION


def within(path: Path) -> list[Path]:
    """The files and links of a tree, or the one at this path."""
    if is_folder(path):
        return [file for entry in path.iterdir() for file in within(entry)]
    return [path] if present(path) else []


def move(source: Path, destination: Path) -> None:
    """Rename. A folder is merged into one that is already there, and a file replaces its namesake."""
    if is_folder(source) and is_folder(destination):
        for entry in list(source.iterdir()):
            move(entry, destination / entry.name)
        source.rmdir()
        return
    delete(destination)
    destination.parent.mkdir(parents=True, exist_ok=True)
    try:
        state.patiently(lambda: source.rename(destination))
    except OSError as error:
        if error.errno != errno.EXDEV or is_folder(source):
            raise
        # A project's file beside an environment that is linked to another drive.
        state.write_whole(destination, source.read_bytes())
        source.unlink()


def replaced_by(source: Path, destination: Path) -> list[Path]:
    """The files that this `move` would delete."""
    if is_folder(source) and is_folder(destination):
        return [file for entry in source.iterdir() for file in replaced_by(entry, destination / entry.name)]
    return within(destination)


def copy(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source, destination, follow_symlinks=False)


def delete(path: Path, trash: Path | None = None) -> None:
    """Delete a file or a tree, if it is there.

    Windows won't delete a DLL that any program has loaded, even through another environment's hard link to uv's cache.
    It does let the file be moved, so such a one goes to `trash`.
    """
    for file in within(path):
        state.patiently(functools.partial(_unlink_or_move, file, trash))
    prune(path)


def prune(path: Path) -> None:
    """Remove the folders of a tree that hold no file."""
    if is_folder(path):
        for entry in list(path.iterdir()):
            prune(entry)
        with contextlib.suppress(OSError):
            path.rmdir()


def discard(folder: Path) -> None:
    """Delete what nothing depends on any more; whatever is in use stays."""
    shutil.rmtree(folder, ignore_errors=True)


def _unlink_or_move(path: Path, trash: Path | None) -> None:
    try:
        _unlink(path)
    except PermissionError:
        if trash is None:
            raise
        trash.mkdir(parents=True, exist_ok=True)
        path.rename(trash / uuid.uuid4().hex)


def _unlink(path: Path) -> None:
    try:
        path.unlink()
    except PermissionError:
        path.chmod(stat.S_IREAD | stat.S_IWRITE)  # Windows doesn't delete a read-only file.
        path.unlink()
