"""Choose MuJoCo, Gymnasium or gym, and glfw: the planned packages that don't depend on torch."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from packaging.specifiers import SpecifierSet

from rlsetup.components import registry
from rlsetup.components.mujoco import releases
from rlsetup.components.torchrl import compatibility
from rlsetup.model.versions import major_minor, parse
from rlsetup.planning import legacy, prediction
from rlsetup.planning.inputs import PlanInputs
from rlsetup.planning.search import Choice
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

NAMES = tuple(name for name in registry.PLANNED if registry.OWNERS[name].name not in ("torch", "torchrl"))
_FOR_MUJOCO_TASKS = "imageio>=2.14.1"  # Gymnasium can't make one without it.
_Test = Callable[[str], bool]


def choose(request: PlanInputs, torchrl: str) -> dict[str, str]:
    """`torchrl` is empty where there is none."""
    chosen = _legacy(request) if request.profile == "legacy" else _current(request, torchrl)
    return {name: version for name, version in chosen.items() if name not in request.left_out}


def requirements(request: PlanInputs, choice: Choice) -> tuple[str, ...]:
    numpy = "numpy" if choice.build.numpy2 else "numpy<2"
    if request.spec.project:
        return () if choice.build.numpy2 else (numpy,)
    limits = legacy.REQUIREMENTS if request.profile == "legacy" else (numpy,)
    outputs = registry.COMPONENTS["packages"].requirements if "packages" in request.spec.components else ()
    return (*limits, *(() if request.repair else (_FOR_MUJOCO_TASKS, *outputs)))


def bounds(request: PlanInputs, torchrl: str) -> tuple[str, ...]:
    """All that the stack itself asks of MuJoCo and Gymnasium, as requirements."""
    if request.profile == "legacy" or request.spec.project:
        return ()
    own = {
        "mujoco": f">={_oldest_mujoco(request)}",
        "gymnasium": compatibility.gymnasium_limits(torchrl) if torchrl else "",
    }
    free = (name for name in own if name not in request.held)
    return tuple(
        line
        for name in free
        for line in (name + own[name], *(f"{name}{one.specifier}" for one in request.limits_on(name)))
    )


def not_offered(request: PlanInputs, name: str) -> Problem:
    return Problem(
        _("No package source offers a wheel of {name} that fits Python {python} and the rest of the stack.").format(
            name=name, python=request.machine.python
        ),
        _limits(request, name)
        or _("Check the network, pip's index settings and any constraints file, or try --mirror."),
        id="no-matching-distribution",
    )


def _current(request: PlanInputs, torchrl: str) -> dict[str, str]:
    gymnasium = _gymnasium(request, torchrl)
    glfw = _pick(request, "glfw", lambda version: True)
    viewer = gymnasium or request.keepable.get("gym") or prediction.newest("gymnasium")
    mujoco = "" if "mujoco" in request.left_out else _mujoco(request, viewer)
    # A path can force a MuJoCo on the environment that is too new for the Gymnasium in it.
    if (
        gymnasium
        and mujoco not in ("", request.keepable.get("mujoco"))
        and not releases.viewer_works(gymnasium, mujoco)
    ):
        held = {name: version for name, version in request.keepable.items() if name in request.held}
        gymnasium = _gymnasium(replace(request, keepable=held), torchrl)
    return {"mujoco": mujoco, "gymnasium": gymnasium, "glfw": glfw}


def _legacy(request: PlanInputs) -> dict[str, str]:
    if request.non_ascii_path:
        raise _unreadable_path(request)
    mujoco = _pick(
        request,
        "mujoco",
        lambda version: parse(releases.OLDEST_MUJOCO) <= parse(version) < parse("3"),
        prefer=lambda version: version == legacy.VERSIONS["mujoco"],
    )
    glfw = _pick(request, "glfw", lambda version: True, prefer=lambda version: version == legacy.VERSIONS["glfw"])
    # gym has no wheel for the sources to list. It is pure Python, so building it starts no compiler.
    installed = request.keepable.get("gym", "")
    return {
        "mujoco": mujoco,
        "gym": installed if major_minor(installed) == (0, 26) else legacy.VERSIONS["gym"],
        "glfw": glfw,
    }


def _gymnasium(request: PlanInputs, torchrl: str) -> str:
    if not torchrl:
        return _pick(request, "gymnasium", lambda version: True)
    limits = SpecifierSet(compatibility.gymnasium_limits(torchrl))
    return _pick(
        request,
        "gymnasium",
        lambda version: compatibility.torchrl_accepts_gymnasium(torchrl, version),
        prefer=limits.contains,
    )


def _mujoco(request: PlanInputs, gymnasium: str) -> str:
    oldest = parse(_oldest_mujoco(request))
    found = _find(
        request,
        "mujoco",
        lambda version: parse(version) >= oldest,
        prefer=lambda version: releases.viewer_works(gymnasium, version),
    )
    if found:
        return found
    raise _unreadable_path(request) if request.non_ascii_path else not_offered(request, "mujoco")


def _oldest_mujoco(request: PlanInputs) -> str:
    return releases.FIRST_UNICODE_MUJOCO if request.non_ascii_path else releases.OLDEST_MUJOCO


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
    if request.profile == "current" and not any(
        map(releases.mujoco_opens_any_path, releases.mujocos_for(request.machine.python))
    ):
        hint += " " + _("Or use a newer Python, which has a MuJoCo without this fault.")
    flags = ["--profile", "legacy"] if request.profile == "legacy" else []
    flags += [word for one in registry.ADD_ONS if one.name in request.spec.components for word in ("--with", one.name)]
    return Problem(
        _(
            "The environment's path has non-ASCII characters, and MuJoCo before {version} can't open a model there."
        ).format(version=releases.FIRST_UNICODE_MUJOCO),
        "\n".join(filter(None, [_limits(request, "mujoco"), hint])),
        id="mujoco-model-path",
        commands=[["rlsetup", "install", "--env", r"C:\rl", *flags]],
    )


def _limits(request: PlanInputs, name: str) -> str:
    return "\n".join(map(str, request.limits_on(name)))
