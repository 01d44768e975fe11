"""Whether an environment has a CPU build on purpose. Beside a GPU that is a warning, and otherwise a failure."""

from __future__ import annotations

from pathlib import Path

from rlsetup.system import state

RECORD = b'{"version": 1, "build": "cpu"}\n'


def record_path(prefix: Path) -> Path:
    return state.folder_in(prefix) / "cpu-choice.json"


def was_chosen(prefix: Path) -> bool:
    return bool(state.load(record_path(prefix)))
