"""Run a module of `checks/` or `ppo/` in another Python, and collect the events that it reports."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rlsetup.system import process

Event = dict[str, Any]
"""One JSON object from the child. Its `event` field says what it is."""

_MARKER = "@rlsetup "
_PACKAGE = Path(__file__).parents[1]


@dataclass(frozen=True)
class Report:
    """All that a child said before it ended, and how it ended."""

    events: tuple[Event, ...]
    outcome: process.Outcome

    def last(self, name: str) -> Event | None:
        return next((event for event in reversed(self.events) if event["event"] == name), None)


def source_folder(package: str) -> Path:
    """Where `checks`, `ppo` or `bridges` is: inside rlsetup when installed, beside it in a checkout."""
    installed = _PACKAGE / package
    return installed if installed.is_dir() else _PACKAGE.parent / package


def launch(
    python: Path,
    module: str,
    request: Mapping[str, object] | None = None,
    *,
    deadline: float | None,
    env: process.Changes | None = None,
    on_event: Callable[[Event], None] | None = None,
) -> Report:
    """Call `main(request, emit)` of a module such as `checks.interpreter`. See checks/launch.py for the other end."""
    events: list[Event] = []

    def receive(line: str) -> None:
        if event := _parse(line):
            events.append(event)
            if on_event:
                on_event(event)

    argv: process.Argv = [python, source_folder("checks") / "launch.py", module, json.dumps(request or {})]
    # Without bytecode, every import of torch would compile it afresh.
    changes = {"PYTHONDONTWRITEBYTECODE": None, "PYTHONINSPECT": None, **(env or {})}
    outcome = process.run(argv, deadline=deadline, env=changes, on_line=receive)
    return Report(tuple(events), outcome)


def _parse(line: str) -> Event | None:
    try:
        event = json.loads(line.partition(_MARKER)[2])
    except ValueError:
        return None
    return event if isinstance(event, dict) and isinstance(event.get("event"), str) else None
