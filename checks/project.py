"""Probes of what a project's code uses, as the environment's spec lists it. None of the project's own code runs."""

from __future__ import annotations

import importlib
import json
import os
import sys
from pathlib import Path
from typing import Any, Callable

from .proof import expect

_STEPS = 3


def imports(note: Callable[..., None]) -> None:
    os.environ.setdefault("MPLBACKEND", "agg")  # Some releases of pyplot start a window toolkit as they are imported.
    for name in _spec().get("imports", ()):
        note(trying=name)
        _load(name)


def tasks(note: Callable[..., None]) -> None:
    for task in _spec().get("tasks", ()):
        note(trying=task)
        _step(task)


def others(note: Callable[..., None]) -> None:
    """What only the project's other scripts use. A task that isn't registered may be one that they register."""
    failed, stepped = {}, []
    for name in _spec().get("other-imports", ()):
        note(trying=name)
        failed[name] = _error_of(_load, name)
    for task in filter(_is_registered, _spec().get("other-tasks", ())):
        note(trying=task)
        failed[task] = _error_of(_step, task)
        stepped.append(task)
    note(failed={name: error for name, error in failed.items() if error}, stepped=stepped)


def _spec() -> Any:
    return json.loads(Path(sys.prefix, ".rlsetup", "spec.json").read_bytes())["project"]


def _load(name: str) -> None:
    """`module` or `module:name`, the second as `from module import name` does it."""
    module, _colon, member = name.partition(":")
    if not hasattr(importlib.import_module(module), member or "__name__"):
        importlib.import_module(f"{module}.{member}")


def _step(id: str) -> None:
    task = importlib.import_module(_spec()["library"]).make(id)
    task.reset()
    for _ in range(_STEPS):
        result = task.step(task.action_space.sample())
        wanted = _spec().get("step-values", len(result))
        expect(len(result) == wanted, f"step returns {len(result)} values, and the code takes {wanted}")
        if result[2]:
            task.reset()
    task.close()


def _is_registered(id: str) -> bool:
    return not _error_of(lambda id: importlib.import_module(_spec()["library"]).spec(id), id)


def _error_of(attempt: Callable[[str], object], name: str) -> str:
    try:
        attempt(name)
    except Exception as error:
        return f"{type(error).__name__}: {error}".strip().splitlines()[0][:300]
    return ""
