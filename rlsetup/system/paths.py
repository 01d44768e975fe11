"""Paths as users type them."""

from __future__ import annotations

import os
from pathlib import Path


def typed(path: str | Path, base: Path | None = None) -> Path:
    """Absolute, with `~` expanded. No link is followed: that would lead out of a venv, or from a drive to a share."""
    # Path.expanduser raises for a name such as `~wheels`, which is a fine name for a folder.
    return Path(os.path.abspath((base or Path()) / os.path.expanduser(path)))  # noqa: PTH100, PTH111


def is_store_stub(python: Path) -> bool:
    """Windows' placeholder that opens the Microsoft Store; it is a real Python only once one is installed there."""
    folder = python.parent
    return folder.name.lower() == "windowsapps" and not any(folder.glob("PythonSoftwareFoundation.*"))
