"""Where the user's own files go when a change needs their place. rlsetup never deletes anything from there."""

from __future__ import annotations

import itertools
import time
from pathlib import Path

from rlsetup.journal import files
from rlsetup.system import state


def root(prefix: Path) -> Path:
    return state.folder_in(prefix) / "saved"


def place_for(path: Path, prefix: Path) -> Path:
    """A free path under today's date that ends like the file's own."""
    inside = path.relative_to(prefix) if path.is_relative_to(prefix) else Path(path.name)
    today = time.strftime("%Y-%m-%d")
    folders = itertools.chain([today], (f"{today}.{number}" for number in itertools.count(2)))
    return next(place for folder in folders if not files.present(place := root(prefix) / folder / inside))


def listing(prefix: Path) -> set[Path]:
    return set(files.within(root(prefix)))
