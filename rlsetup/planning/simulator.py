"""The rest of the stack: MuJoCo, Gymnasium or gym, glfw, and the packages that need only a limit."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from packaging.specifiers import SpecifierSet

from rlsetup.model.versions import major_minor, parse
from rlsetup.planning import pairs, prediction
from rlsetup.planning.inputs import PlanInputs
from rlsetup.planning.search import Choice
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

NAMES = ("mujoco", "mujoco-core", "mujoco-studio", "gymnasium", "gym", "glfw")

_OLDEST_MUJOCO = "2.2.2"
_LEGACY_GYM = "0.26.2"
_LEGACY_GLFW = "1.12.0"
# gym 0.26 uses names that NumPy has since removed, and TorchRL 0.0.5 imports setuptools' pkg_resources.
_LEGACY_LIMITS = ("numpy<1.24", "setuptools<70")
# Gymnasium can't make a MuJoCo task without imageio; the others serve training's logs, plots, films and settings.
EXTRAS = ("imageio>=2.14.1", "tensorboard", "matplotlib", "pillow", "pyyaml")

_Test = Callable[[str], bool]


def choose(request: PlanInputs, torchrl: str) -> dict[str, str]:
    """`torchrl` is empty where there is none."""
    chosen = _legacy(request) if request.profile == "legacy" else _current(request, torchrl)
    return {name: version for name, version in chosen.items() if name not in request.left_out}


def requirements(request: PlanInputs, choice: Choice) -> tuple[str, ...]:
    numpy = "numpy" if choice.build.numpy2 else "numpy<2"
    limits = _LEGACY_LIMITS if request.profile == "legacy" else (numpy,)
    return (*limits, *(() if request.repair else EXTRAS))


def not_offered(request: PlanInputs, name: str) -> Problem:
    return Problem(
        _("No package source offers a wheel of {name} that fits Python {python} and the rest of the stack.").format(
            name=name, python=request.machine.python
        ),
        _("Check the network, pip's index settings and any constraints file, or try --mirror."),
        id="no-matching-distribution",
    )


def _current(request: PlanInputs, torchrl: str) -> dict[str, str]:
    gymnasium = _gymnasium(request, torchrl)
    glfw = _pick(request, "glfw", lambda version: True)
    viewer = gymnasium or request.keepable.get("gym") or prediction.newest("gymnasium")
    mujoco = "" if "mujoco" in request.left_out else _mujoco(request, viewer)
    # A path can force a MuJoCo on the environment that is too new for the Gymnasium in it.
    if gymnasium and mujoco not in ("", request.keepable.get("mujoco")) and not pairs.viewer_works(gymnasium, mujoco):
        held = {name: version for name, version in request.keepable.items() if name in request.held}
        gymnasium = _gymnasium(replace(request, keepable=held), torchrl)
    return {"mujoco": mujoco, "gymnasium": gymnasium, "glfw": glfw}


def _legacy(request: PlanInputs) -> dict[str, str]:
    if request.non_ascii_path:
        raise _unreadable_path(request)
    mujoco = _pick(
        request,
        "mujoco",
        lambda version: parse(_OLDEST_MUJOCO) <= parse(version) < parse("3"),
        prefer=lambda version: version == _OLDEST_MUJOCO,
    )
    glfw = _pick(request, "glfw", lambda version: True, prefer=lambda version: version == _LEGACY_GLFW)
    # gym has no wheel for the sources to list. It is pure Python, so building it starts no compiler.
    installed = request.keepable.get("gym", "")
    return {
        "mujoco": mujoco,
        "gym": installed if major_minor(installed) == (0, 26) else _LEGACY_GYM,
        "glfw": glfw,
    }


def _gymnasium(request: PlanInputs, torchrl: str) -> str:
    if not torchrl:
        return _pick(request, "gymnasium", lambda version: True)
    limits = SpecifierSet(pairs.gymnasium_limits(torchrl))
    return _pick(
        request, "gymnasium", lambda version: pairs.torchrl_accepts_gymnasium(torchrl, version), prefer=limits.contains
    )


def _mujoco(request: PlanInputs, gymnasium: str) -> str:
    oldest = parse(pairs.FIRST_UNICODE_MUJOCO if request.non_ascii_path else _OLDEST_MUJOCO)
    found = _find(
        request,
        "mujoco",
        lambda version: parse(version) >= oldest,
        prefer=lambda version: pairs.viewer_works(gymnasium, version),
    )
    if found:
        return found
    raise _unreadable_path(request) if request.non_ascii_path else not_offered(request, "mujoco")


def _pick(request: PlanInputs, name: str, works: _Test, prefer: _Test | None = None) -> str:
    if name in request.left_out:
        return ""
    if found := _find(request, name, works, prefer):
        return found
    raise not_offered(request, name)


def _find(request: PlanInputs, name: str, works: _Test, prefer: _Test | None) -> str | None:
    """The installed release if it works; else the newest preferred one; else the newest that works."""
    installed = request.keepable.get(name)
    if installed and (name in request.held or works(installed)):
        return installed
    working = list(filter(works, request.offered(name)))
    return next(filter(prefer, working), next(iter(working), None))


def _unreadable_path(request: PlanInputs) -> Problem:
    hint = _("Put the environment in a folder whose whole path is plain ASCII.")
    if request.profile == "current" and prediction.newest("mujoco") not in request.predicted().offered("mujoco"):
        hint += " " + _("Or use Python 3.11 or newer, which has a MuJoCo without this fault.")
    profile = ["--profile", "legacy"] if request.profile == "legacy" else []
    return Problem(
        _("The environment's path has non-ASCII characters, and MuJoCo before 4.2 can't open a model there."),
        hint,
        id="mujoco-model-path",
        commands=[["rlsetup", "install", "--env", r"C:\rl", *profile]],
    )
