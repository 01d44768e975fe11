"""A run in one file, which loads with `weights_only=True` on any device, and folders that one process writes to."""

from __future__ import annotations

import contextlib
import dataclasses
import inspect
import io
import json
import os
import sys
import time
from pathlib import Path
from typing import Any, BinaryIO

import torch

from .settings import InputError, Settings, same_task
from .trainer import Trainer

FORMAT_VERSION = 2


def save(trainer: Trainer, path: Path, **notes: object) -> None:
    """Save the trainer, and any notes that JSON can hold."""
    texts = {"settings": json.dumps(dataclasses.asdict(trainer.settings)), "notes": json.dumps(notes)}
    # Through memory, since torch can't open a path that isn't ASCII on Windows, and garbles Ctrl+C and a full disk.
    content = io.BytesIO()
    torch.save({"version": FORMAT_VERSION, **texts, **trainer.state_dict()}, content)
    write_whole(path, content.getvalue())


def write_whole(path: Path, content: bytes) -> None:
    """Replace the file in one step, so that an interruption or a power cut leaves the last one sound."""
    draft = path.with_name(f"{path.name}.tmp")
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    # On Windows, a virus scanner or a sync client may hold the last one open for a moment.
    for pause in (0.1, 0.5, 2.0, 7.0):
        with contextlib.suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(pause)
    draft.replace(path)


def load(path: Path) -> tuple[Settings, dict[str, Any]]:
    """The run's settings, and the state for `Trainer.load_state_dict`, which also has the `notes`."""
    safely: dict[str, Any] = (
        {"weights_only": True} if "weights_only" in inspect.signature(torch.load).parameters else {}
    )
    content = io.BytesIO(path.read_bytes())
    try:
        state = torch.load(content, map_location="cpu", **safely)
        version, settings = state["version"], json.loads(state["settings"])
    except Exception as error:  # Unpickling can raise anything.
        raise InputError(f"{path} is damaged, or is not a checkpoint ({type(error).__name__}).") from None
    if version not in (1, FORMAT_VERSION):
        raise InputError(f"{path} has format {version}, and this code reads formats up to {FORMAT_VERSION}.")
    # Format 1 has no notes, and gave the pendulum's reward threshold to every task that wasn't given one.
    if version == 1 and settings["target_return"] == 950 and not same_task(settings["task"], "InvertedPendulum"):
        settings["target_return"] = None
    return Settings().changed(settings), {**state, "notes": json.loads(state.get("notes", "null"))}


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
