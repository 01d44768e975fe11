"""Run the probes, and where one fails, find out by experiment what would make it pass."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rlsetup.components.gymnasium import TASK_FRAME
from rlsetup.components.mujoco import BACKEND_VARIABLES, MUJOCO, OFF_SCREEN, WINDOW, frames
from rlsetup.components.torch import GPU, TORCH
from rlsetup.doctor.probe_runner import ProbeRunner
from rlsetup.environment.facts import StaticFacts
from rlsetup.model.probes import Probe, ProbeResult, ProbeResults
from rlsetup.system import background

_BACKENDS = {"linux": ("glfw", "egl", "osmesa")}
_OPTIONAL = ("torchrl", "tensordict")
_CARDS_AT_ONCE = 2  # Each process takes gigabytes of memory for CUDA's libraries.


def with_suspects_tested(
    runner: ProbeRunner, results: ProbeResults, set_variables: Mapping[str, str]
) -> dict[Probe, ProbeResult]:
    """The same results, each failure marked with the variable that causes it, if one does."""
    tested = dict(results)
    for probe, result in results.items():
        # A CPU build can't use a GPU whatever is set, and a second hang isn't worth the wait.
        futile = result.ending in ("passed", "hung") or (
            probe is GPU and not any(map(results[TORCH].facts.get, ("cuda", "hip")))
        )
        if not futile and result.missing_module not in _OPTIONAL:
            suspects = [name for name in probe.suspects if name in set_variables]
            tested[probe] = replace(result, cured_without=_culprit(runner, probe, suspects))
    return tested


def other_cards(runner: ProbeRunner, results: ProbeResults) -> tuple[ProbeResult, ...]:
    """Each in a process of its own, since a failed kernel spoils the process for CUDA, if it doesn't end it."""
    count = results.get(GPU, ProbeResult()).facts.get("cards", 0)
    tried = background.each(lambda card: replace(runner, card=card).run([GPU]), range(1, count), _CARDS_AT_ONCE)
    return tuple(result for one in tried for result in one.values())


def other_backends(runner: ProbeRunner, results: ProbeResults, static: StaticFacts) -> dict[str, ProbeResult]:
    """If rendering fails as it is set up, the other backends, each in a process of its own, until one works."""
    engine = results.get(MUJOCO)
    if not engine or not (engine.passed or engine.cured_without in BACKEND_VARIABLES):
        return {}
    if frames.rendered(results.get(OFF_SCREEN)) and results.get(TASK_FRAME, ProbeResult()).passed:
        return {}
    tried = {}
    for backend in _BACKENDS.get(static.target.os, ("glfw",)):
        if backend != (static.variables.get("MUJOCO_GL") or "glfw") and (backend != "glfw" or static.has_display):
            tried[backend] = runner.run([OFF_SCREEN], _using(backend))[OFF_SCREEN]
            if frames.rendered(tried[backend]):
                break
    return tried


def window(runner: ProbeRunner, results: ProbeResults, static: StaticFacts) -> dict[Probe, ProbeResult]:
    """In a process of its own, since GLFW can't share one with the other backends."""
    possible = static.has_display and frames.rendered(results.get(OFF_SCREEN))
    return runner.run([WINDOW], _using("glfw")) if possible else {}


def _using(backend: str) -> dict[str, str | None]:
    return {"MUJOCO_GL": backend, "PYOPENGL_PLATFORM": None}


def _culprit(runner: ProbeRunner, probe: Probe, suspects: Sequence[str]) -> str | None:
    def passes_without(names: Sequence[str]) -> bool:
        return runner.run(probe.with_needs(), dict.fromkeys(names)).get(probe, ProbeResult("raised")).passed

    if culprit := next((name for name in suspects if passes_without([name])), None):
        return culprit
    # Where it takes several, the likeliest comes first, and the next check-up finds the others.
    return suspects[0] if len(suspects) > 1 and passes_without(suspects) else None
