"""MuJoCo's engine, and NumPy beneath it."""

from __future__ import annotations

import math
from collections.abc import Iterator

from rlsetup.components import causes
from rlsetup.components.base import Component
from rlsetup.components.gymnasium import TASK
from rlsetup.components.mujoco import FALL, MUJOCO, NUMPY, releases, rendering
from rlsetup.environment.facts import Facts, StaticFacts
from rlsetup.known_issues.verdicts import failure, healthy, skipped, warning
from rlsetup.model.findings import Finding
from rlsetup.model.probes import Probe
from rlsetup.model.remedies import Reinstall, Replan
from rlsetup.system.language import _

_GRAVITY = 9.81
_TOLERANCE = 0.05  # Euler's method overshoots by 1% in a hundred steps.


def judge(facts: Facts) -> list[Finding]:
    return [_engine(facts)]


def old_bindings(static: StaticFacts) -> Iterator[Finding]:
    if "mujoco_py" in static.importable:
        summary = _("the abandoned mujoco-py is installed, which the -v2 and -v3 tasks need")
        yield warning("mujoco-py-legacy", "mujoco", summary)


def cannot_open_models(facts: Facts) -> bool:
    """Whether Gymnasium's task failed only because MuJoCo can't open a file under this environment's path."""
    target = facts.static.target
    at_model_file = facts.failed(TASK) and "from_xml_path" in facts.results[TASK].text
    return at_model_file and target.os == "windows" and not str(target.site_packages).isascii()


def _engine(facts: Facts) -> Finding:
    if probe := facts.first_failed(NUMPY, MUJOCO, FALL):
        return _failure(facts, probe)
    version, fall = _version(facts), facts.results[FALL].facts
    if cannot_open_models(facts):
        return _model_path(facts)
    expected = _GRAVITY * fall["seconds"] ** 2 / 2
    if not (expected and math.isclose(fall["metres"], expected, rel_tol=_TOLERANCE)):
        measured = _("A ball fell {metres:.3g} m in {seconds:.3g} s.").format(**fall)
        summary = _("{version} gets a free fall wrong").format(version=version)
        return failure(
            "simulation-unstable",
            "mujoco",
            summary,
            measured,
            fix=_("Reinstall MuJoCo."),
            remedy=Reinstall(("mujoco",)),
        )
    return healthy("mujoco", _("{version}, {steps} physics steps run").format(version=version, steps=fall["steps"]))


def _failure(facts: Facts, probe: Probe) -> Finding:
    result = facts.results[probe]
    if facts.machine.avx is False and facts.machine.arch == "x86_64" and probe is not NUMPY:
        summary = _("this processor lacks the AVX instructions that MuJoCo needs")
        return failure("cpu-no-avx", "mujoco", summary, causes.error_line(result), details=causes.details(result))
    if backend := rendering.wrong_backend(facts, probe, "mujoco"):
        return backend
    if rendering.fails_of_glfw(facts, probe):
        return skipped("mujoco", "glfw")
    return causes.of(facts, probe, "mujoco")


def _model_path(facts: Facts) -> Finding:
    target, version = facts.static.target, _version(facts)
    summary = _("{version} can't open a model under a path that isn't ASCII").format(version=version)
    evidence = (str(target.prefix), causes.error_line(facts.results[TASK]))
    can_upgrade = any(map(releases.mujoco_opens_any_path, releases.mujocos_for(target.version)))
    if can_upgrade and not releases.mujoco_opens_any_path(version):
        fix = _("MuJoCo {version} can.").format(version=releases.FIRST_UNICODE_MUJOCO)
        return failure("mujoco-model-path", "mujoco", summary, *evidence, fix=fix, remedy=Replan(("mujoco",)))
    fix = _("Make a new environment in a folder with a plain name:")
    return failure(
        "mujoco-model-path",
        "mujoco",
        summary,
        *evidence,
        fix=fix,
        commands=(("rlsetup", "install", "--env", "C:\\rl"),),
    )


def _version(facts: Facts) -> str:
    return str(facts.results[MUJOCO].facts["version"])


MUJOCO_COMPONENT = Component(
    "mujoco",
    "MuJoCo",
    packages={"mujoco": "mujoco", **dict.fromkeys(releases.PARTS_OF_MUJOCO_4, ""), "numpy": "numpy"},
    requirements=("mujoco",),
    probes=(NUMPY, MUJOCO, FALL),
    judge=judge,
    planned=True,
)
