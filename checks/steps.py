"""Run the doctor's probes one after another, announcing each first, so that a crash or a hang has an owner.

A probe is a function `probe(note)` in a module of this package. It calls `note(name=value)` for each fact as soon as
it has it, and fails by raising.
"""

from __future__ import annotations

import importlib
import os
import traceback
import warnings
from typing import Any, Callable

from . import loader
from .watchdog import Watchdog

_LONGEST_TEXT = 20_000


def main(request: dict[str, Any], emit: Callable[..., None]) -> None:
    os.chdir(request["scratch"])  # MuJoCo writes its log into the working directory.
    # The environment's start-up hooks may have set these again.
    for name, value in request["variables"].items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    loader.watch(emit)
    warnings.showwarning = lambda message, *details, **more: emit("warning", text=str(message)[:_LONGEST_TEXT])
    watchdog = Watchdog()
    failed: set[str] = set()
    for step, needs, idle_timeout in request["steps"]:
        watchdog.start(idle_timeout)
        if failed.intersection(needs) or not _passes(step, emit):
            failed.add(step)


def _passes(step: str, emit: Callable[..., None]) -> bool:
    module, function = step.split(".")
    emit("begin", step=step)
    try:
        probe = getattr(importlib.import_module(f".{module}", __package__), function)
        probe(lambda **facts: emit("facts", facts=facts))
    except (Exception, SystemExit) as error:
        emit("libraries", paths=loader.libraries())
        emit(
            "failed",
            type=type(error).__name__,
            message=str(error)[:_LONGEST_TEXT],
            winerror=_first(error, "winerror", OSError),
            missing=_first(error, "name", ModuleNotFoundError),
            traceback=traceback.format_exc()[-_LONGEST_TEXT:],
        )
        return False
    emit("passed")
    return True


def _first(error: BaseException, attribute: str, kind: type[BaseException]) -> object:
    """An attribute of the earliest exception of a kind in a chain. Later ones only reword it."""
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return next((getattr(link, attribute, None) for link in reversed(chain) if isinstance(link, kind)), None)
