"""Run probes in the target, and record how each ended. A crash or a hang ends one trial, and the rest still run."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from rlsetup.doctor.steps import NEEDS, SLOWNESS, Step
from rlsetup.environment.interpreter import Target
from rlsetup.system import child, process

IDLE_TIMEOUT_SECONDS = 60.0
"""How long a probe may go without progress. See checks/watchdog.py."""

# The last resort. A first import of torch, from a slow disk and past a virus scanner, takes minutes.
_DEADLINE_SECONDS = 600.0
_KEPT_CHARACTERS = 30_000
_WATCHDOG_REPORT = re.compile(r"Timeout \(\d+:\d\d:[\d.]+\)!")

Ending = Literal["passed", "raised", "crashed", "hung"]


@dataclass(frozen=True)
class Loading:
    """What the system's loader had been asked for when a trial ended."""

    dll_folders: tuple[Path, ...] = ()
    ctypes_libraries: tuple[str, ...] = ()
    extension: Path | None = None
    libraries: tuple[Path, ...] = ()


@dataclass(frozen=True)
class ProbeResult:
    """One run of one probe."""

    ending: Ending = "passed"
    facts: Mapping[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    exception: str = ""
    message: str = ""
    winerror: int | None = None
    missing_module: str | None = None
    traceback: str = ""
    status: int | None = None
    """The exit status after a crash."""
    stderr: str = ""
    loading: Loading = Loading()
    cured_without: str | None = None
    """An environment variable without which the same probe passed."""

    @property
    def passed(self) -> bool:
        return self.ending == "passed"

    @property
    def text(self) -> str:
        """Everything that was said, to search for known errors."""
        return "\n".join((*self.warnings, self.traceback, self.message, self.stderr))

    def passed_through(self, module: str) -> bool:
        """Whether the error or crash came from inside this top-level module, or from failing to find it."""
        frames = self.traceback or self.stderr
        return self.missing_module == module or bool(re.search(rf"-packages[\\/]{re.escape(module)}[\\/]", frames))


ProbeResults = Mapping[Step, ProbeResult]
"""A step is absent if it wasn't tried."""


@dataclass(frozen=True)
class ProbeRunner:
    target: Target
    scratch: Path
    """The probes' working directory."""
    idle_timeout: float = IDLE_TIMEOUT_SECONDS
    stopped: threading.Event = field(default_factory=threading.Event)
    card: int = 0
    """The GPU to compute on, in torch's numbering."""

    def run(self, steps: Sequence[Step], variables: process.Changes | None = None) -> dict[Step, ProbeResult]:
        """Try these steps in one child, and in a new one whenever a step ends the last."""
        results: dict[Step, ProbeResult] = {}
        while (waiting := _possible(steps, results)) and not self.stopped.is_set():
            results.update(read_results(self._launch(waiting, variables or {}), waiting))
        return results

    def _launch(self, steps: Sequence[Step], variables: process.Changes) -> child.Report:
        orders = [
            (step.value, [need.value for need in NEEDS.get(step, ())], self.idle_timeout * SLOWNESS.get(step, 1))
            for step in steps
        ]
        request = {"steps": orders, "scratch": str(self.scratch), "variables": dict(variables)}
        env = {**self.target.activation(), **variables, "RLSETUP_CARD": str(self.card)}
        return child.launch(
            self.target.python, "checks.steps", request, deadline=_DEADLINE_SECONDS + self.idle_timeout, env=env
        )


def read_results(report: child.Report, steps: Sequence[Step]) -> Iterator[tuple[Step, ProbeResult]]:
    """The trials in a child's events: always at least one, so that a child that says nothing isn't started for ever."""
    by_name = {step.value: step for step in steps}
    starts = [
        index for index, event in enumerate(report.events) if event["event"] == "begin" and event.get("step") in by_name
    ]
    if not starts:
        yield steps[0], _result((), report.events, report.outcome)
    for start, end in zip(starts, [*starts[1:], None], strict=False):
        yield (
            by_name[report.events[start]["step"]],
            _result(report.events[start:end], report.events[:end], report.outcome),
        )


def _possible(steps: Sequence[Step], results: ProbeResults) -> list[Step]:
    """The untried steps that no failure rules out."""
    ruled_out = {step for step, result in results.items() if not result.passed}
    for step in steps:
        if ruled_out.intersection(NEEDS.get(step, ())):
            ruled_out.add(step)
    return [step for step in steps if step not in results and step not in ruled_out]


def _result(own: Sequence[child.Event], so_far: Sequence[child.Event], outcome: process.Outcome) -> ProbeResult:
    extensions = _values(own, "extension", "path")
    result = ProbeResult(
        facts={name: value for facts in _values(own, "facts", "facts") for name, value in facts.items()},
        warnings=_values(own, "warning", "text"),
        loading=Loading(
            dll_folders=tuple(map(Path, _values(so_far, "dll-folder", "path"))),
            ctypes_libraries=_values(so_far, "ctypes", "path"),
            extension=Path(extensions[-1]) if extensions else None,
            libraries=tuple(
                dict.fromkeys(Path(path) for paths in _values(so_far, "libraries", "paths") for path in paths)
            ),
        ),
    )
    match next((event for event in own if event["event"] in ("passed", "failed")), None):
        case {"event": "passed"}:
            return result
        case {"type": exception, "message": message, "winerror": winerror, "missing": missing, "traceback": traceback}:
            raised = replace(result, ending="raised", exception=exception, message=message, traceback=traceback)
            return replace(raised, winerror=winerror, missing_module=missing)
    stderr = "\n".join((outcome.stderr[-_KEPT_CHARACTERS:], *_values(so_far, "exception", "traceback")))
    hung = outcome.timed_out or _WATCHDOG_REPORT.search(outcome.stderr)
    return replace(result, ending="hung" if hung else "crashed", status=outcome.status, stderr=stderr.strip())


def _values(events: Sequence[child.Event], name: str, key: str) -> tuple[Any, ...]:
    return tuple(event[key] for event in events if event["event"] == name and key in event)
