"""ale-py's games for code that expects them to be registered. The releases that did so came without the games."""

from __future__ import annotations

import importlib
from typing import Any, Callable

from . import renumbered


def join(library: Any, execute: Callable[[Any], None]) -> None:
    execute(library)
    importlib.import_module("ale_py")  # This registers them with Gymnasium.
    if library.__name__ == "gym":
        from .atari_env import AtariEnv

        present = renumbered.specs_of(library)
        for id, spec in list(importlib.import_module("gymnasium").registry.items()):
            if str(spec.entry_point).startswith("ale_py") and id not in present:
                renumbered.register_like(library, id, spec, AtariEnv)
