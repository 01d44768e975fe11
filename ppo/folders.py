"""Folders that only one process writes to."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import BinaryIO


def make_numbered(parent: Path, prefix: str = "") -> Path:
    """A folder that didn't exist before, even if other processes are making theirs at the same moment."""
    parent.mkdir(parents=True, exist_ok=True)
    number = 1
    while True:
        folder = parent / f"{prefix}{number:03}"
        try:
            folder.mkdir()
        except FileExistsError:
            number += 1
        else:
            return folder


def lock(file: BinaryIO) -> bool:
    """Whether nobody else had locked the file. The lock ends when the file is closed, or the process dies."""
    try:
        if sys.platform == "win32":
            import msvcrt

            file.seek(2**31 - 2)  # Nobody else can read a locked byte, so take one far beyond the end.
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True
