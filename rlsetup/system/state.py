"""What rlsetup stores between runs: small JSON records, versioned and written whole or not at all."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import platformdirs

FORMAT_VERSION = 1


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
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
