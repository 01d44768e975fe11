"""Run the probes, and where one fails, find out by experiment what would make it pass."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rlsetup import background
from rlsetup.diagnosis import frames, steps, variables
from rlsetup.diagnosis.facts import Survey
from rlsetup.diagnosis.steps import Step
from rlsetup.diagnosis.trials import Prober, Trial, Trials

_BACKENDS = {"linux": ("glfw", "egl", "osmesa")}
_OPTIONAL = ("torchrl", "tensordict")
_CARDS_AT_ONCE = 2  # Each process takes gigabytes of memory for CUDA's libraries.


def with_suspects_tested(prober: Prober, trials: Trials, set_variables: Mapping[str, str]) -> dict[Step, Trial]:
    """The same trials, each failure marked with the variable that causes it, if one does."""
    tested = dict(trials)
    for step, trial in trials.items():
        # A CPU build can't use a GPU whatever is set, and a second hang isn't worth the wait.
        futile = trial.ending in ("passed", "hung") or (step is Step.GPU and not trials[Step.TORCH].facts.get("cuda"))
        if not futile and trial.missing_module not in _OPTIONAL:
            suspects = [name for name in variables.SUSPECTS.get(step, ()) if name in set_variables]
            tested[step] = replace(trial, cured_without=_culprit(prober, step, suspects))
    return tested


def other_cards(prober: Prober, trials: Trials) -> tuple[Trial, ...]:
    """Each in a process of its own, since a failed kernel spoils the process for CUDA, if it doesn't end it."""
    count = trials.get(Step.GPU, Trial()).facts.get("cards", 0)
    tried = background.each(lambda card: replace(prober, card=card).run([Step.GPU]), range(1, count), _CARDS_AT_ONCE)
    return tuple(trial for one in tried for trial in one.values())


def other_backends(prober: Prober, trials: Trials, survey: Survey) -> dict[str, Trial]:
    """If rendering fails as it is set up, the other backends, each in a process of its own, until one works."""
    engine = trials.get(Step.MUJOCO)
    if not engine or not (engine.passed or engine.cured_without in variables.BACKEND):
        return {}
    if frames.rendered(trials.get(Step.OFF_SCREEN)) and trials.get(Step.TASK_FRAME, Trial()).passed:
        return {}
    tried = {}
    for backend in _BACKENDS.get(survey.target.os, ("glfw",)):
        if backend != (survey.variables.get("MUJOCO_GL") or "glfw") and (backend != "glfw" or survey.has_display):
            tried[backend] = prober.run([Step.OFF_SCREEN], _using(backend))[Step.OFF_SCREEN]
            if frames.rendered(tried[backend]):
                break
    return tried


def window(prober: Prober, trials: Trials, survey: Survey) -> dict[Step, Trial]:
    """In a process of its own, since GLFW can't share one with the other backends."""
    possible = survey.has_display and frames.rendered(trials.get(Step.OFF_SCREEN))
    return prober.run([Step.WINDOW], _using("glfw")) if possible else {}


def _using(backend: str) -> dict[str, str | None]:
    return {"MUJOCO_GL": backend, "PYOPENGL_PLATFORM": None}


def _culprit(prober: Prober, step: Step, suspects: Sequence[str]) -> str | None:
    def passes_without(names: Sequence[str]) -> bool:
        return prober.run(steps.leading_to(step), dict.fromkeys(names)).get(step, Trial("raised")).passed

    if culprit := next((name for name in suspects if passes_without([name])), None):
        return culprit
    # Where it takes several, the likeliest comes first, and the next examination finds the others.
    return suspects[0] if len(suspects) > 1 and passes_without(suspects) else None
