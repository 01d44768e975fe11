"""Whether a task steps, and whether Gymnasium or gym fits MuJoCo and NumPy."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from rlsetup.components import causes
from rlsetup.components.base import Component
from rlsetup.components.gymnasium import GYM, TASK
from rlsetup.components.mujoco import releases, rendering
from rlsetup.components.mujoco.component import cannot_open_models
from rlsetup.environment.facts import Facts, StaticFacts
from rlsetup.known_issues.verdicts import as_warning, failure, healthy, skipped, warning
from rlsetup.model.findings import Finding
from rlsetup.model.probes import Probe
from rlsetup.model.remedies import Remedy, Replan, Require
from rlsetup.model.versions import major_minor
from rlsetup.system.language import _

_LAST_UNBUILDABLE_GYM = (0, 21)
_FIRST_MODERN_GYM = (0, 26)
_LAST_PYTHON_OF_NUMPY_1 = (3, 12)
_REMOVED_FROM_NUMPY = re.compile(r"numpy|\bnp\.", re.IGNORECASE)
_SUCCESSOR = Require(("gymnasium[mujoco]",))


def judge(facts: Facts) -> list[Finding]:
    findings = [_task(facts), *_viewer(facts)]
    if "gymnasium" in facts.static.importable and (gym := facts.static.package("gym")):
        summary = _("the unmaintained {gym} is installed too; `import gym` gets that one").format(gym=gym)
        old = _old_gym(facts.static) or warning("gym-unmaintained", "gymnasium", summary)
        # Scripts that import gymnasium are fine, and which one the user's imports is unknown.
        findings.append(replace(as_warning(old), remedy=None))
    return findings


def _task(facts: Facts) -> Finding:
    if GYM not in facts.results:
        return skipped("gymnasium", "NumPy")
    if probe := facts.first_failed(GYM, TASK):
        return _failure(facts, probe)
    if TASK not in facts.results:
        return skipped("gymnasium", "MuJoCo")
    library, task = facts.results[GYM].facts, facts.results[TASK].facts["task"]
    version = "gym {version}".format(**library) if library["name"] == "gym" else library["version"]
    return healthy("gymnasium", _("{version}, {task} runs").format(version=version, task=task))


def _failure(facts: Facts, probe: Probe) -> Finding:
    result = facts.results[probe]
    if cannot_open_models(facts):
        return skipped("gymnasium", "MuJoCo")
    if rendering.fails_of_glfw(facts, probe):
        return skipped("gymnasium", "glfw")
    general = causes.of(facts, probe, "gymnasium")
    if general.id != "probe-failed":
        return general
    if "mujoco._" in result.message or "module 'mujoco' has no attribute" in result.message:
        library = facts.static.package(facts.static.subject(probe)) or facts.static.subject(probe)
        summary = _("{library} was written for another MuJoCo").format(library=library)
        return failure(
            "mujoco-api-changed", "gymnasium", summary, *general.evidence, remedy=_fitting_pair(facts.static)
        )
    if facts.static.subject(probe) == "gym":
        of_numpy = _gym_numpy2(facts.static) if _REMOVED_FROM_NUMPY.search(result.message) else None
        if old := of_numpy or _old_gym(facts.static):
            return replace(old, evidence=general.evidence, details=general.details)
    return general


def _fitting_pair(static: StaticFacts) -> Remedy | None:
    """gym gets no more releases, and Gymnasium beside it would cure no script that imports gym."""
    if static.subject(TASK) == "gymnasium":
        return Replan(("mujoco",))
    return (
        Require(("mujoco<3",))
        if any(one.startswith("2.") for one in releases.mujocos_for(static.target.version))
        else None
    )


def _old_gym(static: StaticFacts) -> Finding | None:
    gym = static.package("gym")
    if gym and gym.release < _FIRST_MODERN_GYM:
        id = "gym-legacy-install" if gym.release[:2] <= _LAST_UNBUILDABLE_GYM else "gym-unmaintained"
        return failure(
            id,
            "gymnasium",
            _("{gym} is too old for today's MuJoCo tasks and scripts").format(gym=gym),
            remedy=_SUCCESSOR,
        )
    return _gym_numpy2(static)


def _gym_numpy2(static: StaticFacts) -> Finding | None:
    gym, numpy = static.package("gym"), static.package("numpy")
    if gym and numpy and numpy.release >= (2,):
        summary = _("{gym} doesn't work with {numpy}").format(gym=gym, numpy=numpy)
        has_wheels = major_minor(static.target.version) <= _LAST_PYTHON_OF_NUMPY_1
        return failure("gym-numpy2", "gymnasium", summary, remedy=Require(("numpy<2",)) if has_wheels else _SUCCESSOR)
    return None


def _viewer(facts: Facts) -> Iterator[Finding]:
    """The fault shows only in a window, in one case only at a mouse drag, so it is told from the versions."""
    static = facts.static
    library, engine = static.package("gymnasium") or static.package("gym"), static.package("mujoco")
    in_mujoco = facts.passed(TASK) and "Pendulum" in facts.results[TASK].facts["task"]
    if in_mujoco and library and engine and not releases.viewer_works(library.version, engine.version):
        summary = _('render_mode="human" crashes with {library} and {mujoco}').format(library=library, mujoco=engine)
        remedy = _fitting_pair(static)
        yield warning(
            "mujoco-api-changed", "gymnasium", summary, _("Training and off-screen frames work."), remedy=remedy
        )


GYMNASIUM_COMPONENT = Component(
    "gymnasium", "Gymnasium", {"gymnasium": "gymnasium", "gym": "gym"}, ("gymnasium",), (GYM, TASK), judge, planned=True
)
