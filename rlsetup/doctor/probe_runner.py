"""Run probes in the target, and record how each ended. A crash or a hang ends one probe, and the rest still run."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rlsetup.environment.interpreter import Target
from rlsetup.model.probes import Loading, Probe, ProbeResult, ProbeResults
from rlsetup.system import child, process

IDLE_TIMEOUT_SECONDS = 60.0
"""How long a probe may go without progress. See checks/watchdog.py."""

# The last resort. A first import of torch, from a slow disk and past a virus scanner, takes minutes.
_DEADLINE_SECONDS = 600.0
_KEPT_CHARACTERS = 30_000
_WATCHDOG_REPORT = re.compile(r"Timeout \(\d+:\d\d:[\d.]+\)!")


@dataclass(frozen=True)
class ProbeRunner:
    target: Target
    scratch: Path
    """The probes' working directory."""
    idle_timeout: float = IDLE_TIMEOUT_SECONDS
    stopped: threading.Event = field(default_factory=threading.Event)
    card: int = 0
    """The GPU to compute on, in torch's numbering."""

    def run(self, probes: Sequence[Probe], variables: process.Changes | None = None) -> dict[Probe, ProbeResult]:
        """Try these probes in one child, and in a new one whenever a probe ends the last."""
        results: dict[Probe, ProbeResult] = {}
        while (waiting := _possible(probes, results)) and not self.stopped.is_set():
            results.update(read_results(self._launch(waiting, variables or {}), waiting))
        return results

    def _launch(self, probes: Sequence[Probe], variables: process.Changes) -> child.Report:
        orders = [
            (probe.function, [need.function for need in probe.needs], self.idle_timeout * probe.slowness)
            for probe in probes
        ]
        request = {"steps": orders, "scratch": str(self.scratch), "variables": dict(variables)}
        env = {**self.target.activation(), **variables, "RLSETUP_CARD": str(self.card)}
        return child.launch(
            self.target.python, "checks.steps", request, deadline=_DEADLINE_SECONDS + self.idle_timeout, env=env
        )


def read_results(report: child.Report, probes: Sequence[Probe]) -> Iterator[tuple[Probe, ProbeResult]]:
    """The results in a child's events: always at least one, so that a silent child isn't started for ever."""
    by_name = {probe.function: probe for probe in probes}
    starts = [
        index for index, event in enumerate(report.events) if event["event"] == "begin" and event.get("step") in by_name
    ]
    if not starts:
        yield probes[0], _result((), report.events, report.outcome)
    for start, end in zip(starts, [*starts[1:], None], strict=False):
        yield (
            by_name[report.events[start]["step"]],
            _result(report.events[start:end], report.events[:end], report.outcome),
        )


def _possible(probes: Sequence[Probe], results: ProbeResults) -> list[Probe]:
    """The untried probes that no failure rules out."""
    ruled_out = {probe for probe, result in results.items() if not result.passed}
    for probe in probes:
        if ruled_out.intersection(probe.needs):
            ruled_out.add(probe)
    return [probe for probe in probes if probe not in results and probe not in ruled_out]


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
