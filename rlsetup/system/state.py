"""What rlsetup stores between runs: small JSON records, versioned and written whole or not at all."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import platformdirs

FORMAT_VERSION = 1
_PAUSES = (0.1, 0.2, 0.4, 0.8, 1.5, 2.0, 2.0, 3.0)
_T = TypeVar("_T")


def home() -> Path:
    """The folder for rlsetup's own state and logs."""
    return Path(os.environ.get("RLSETUP_HOME") or platformdirs.user_data_dir("rlsetup", appauthor=False)).absolute()


def folder_in(prefix: Path) -> Path:
    """The folder for records about one environment. It is inside it, so that both are moved and deleted together."""
    return prefix / ".rlsetup"


def load(path: Path) -> dict[str, Any]:
    """A stored record, or an empty one if it is absent or unreadable."""
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}


def save(path: Path, record: Mapping[str, object]) -> None:
    write_whole(path, json.dumps({"version": FORMAT_VERSION, **record}, indent=1).encode())


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file so that a crash leaves the old content or the new, and hard links to it keep the old."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        rename(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def as_others_see(path: Path) -> Path:
    """What the Store's Python writes below AppData really lies elsewhere, and that is where uv must look."""
    return path.resolve() if "windowsapps" in sys.base_prefix.lower() else path


def rename(source: Path, destination: Path) -> Path:
    """In the place of any file that is there."""
    return patiently(lambda: source.replace(destination))


def patiently(action: Callable[[], _T]) -> _T:
    """A virus scanner holds a new file open while it reads it, and Windows then refuses to move or delete it."""
    for pause in _PAUSES:
        with contextlib.suppress(PermissionError):
            return action()
        time.sleep(pause)
    return action()
