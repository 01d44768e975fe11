"""Task ids that differ from the installed library's in their number alone."""

from __future__ import annotations

import functools
import importlib
from typing import Any, Callable

from . import say, settings


def join(library: Any, execute: Callable[[Any], None]) -> None:
    execute(library)
    specs = specs_of(library)
    for wanted, present in settings["renumbered"].items():
        if wanted not in specs and present in specs:
            spec = specs[present]
            register_like(library, wanted, spec, functools.partial(_make, wanted, present, spec.entry_point))


def specs_of(library: Any) -> Any:
    registry = library.envs.registry
    return registry if isinstance(registry, dict) else registry.env_specs


def register_like(library: Any, id: str, spec: Any, entry_point: Callable[..., Any]) -> None:
    library.envs.register(
        id,
        entry_point=entry_point,
        max_episode_steps=spec.max_episode_steps,
        reward_threshold=spec.reward_threshold,
        kwargs=spec.kwargs if hasattr(spec, "kwargs") else spec._kwargs,
    )


def _make(wanted: str, present: str, entry_point: str, **options: Any) -> Any:
    say(f"{wanted} runs as {present}, so results can differ from published ones.")
    module, name = entry_point.split(":")
    return getattr(importlib.import_module(module), name)(**options)
