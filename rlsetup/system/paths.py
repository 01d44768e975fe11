"""Paths as users type them."""

from __future__ import annotations

import os
from pathlib import Path


def typed(path: str | Path, base: Path | None = None) -> Path:
    """Absolute, with `~` expanded. No link is followed: that would lead out of a venv, or from a drive to a share."""
    # Path.expanduser raises for a name such as `~wheels`, which is a fine name for a folder.
    return Path(os.path.abspath((base or Path()) / os.path.expanduser(path)))  # noqa: PTH100, PTH111
