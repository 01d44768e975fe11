"""Rendering. Training doesn't need it, so its problems are warnings unless they break an import."""

from __future__ import annotations

import re
from dataclasses import replace

from rlsetup.components import causes
from rlsetup.components.base import Component
from rlsetup.components.gymnasium import GYM, TASK, TASK_FRAME
from rlsetup.components.mujoco import BACKEND_VARIABLES, FALL, GLFW, MUJOCO, OFF_SCREEN, WINDOW, frames
from rlsetup.environment import variables
from rlsetup.environment.facts import Facts
from rlsetup.known_issues import catalogue
from rlsetup.known_issues.verdicts import as_warning, failure, healthy, skipped, warning
from rlsetup.model.findings import Finding
from rlsetup.model.probes import Probe, ProbeResult
from rlsetup.model.remedies import Reinstall, Require, SetVariable, SoftwareOpenGL
from rlsetup.system.language import N_, _

_GLFW_COMPLAINT = re.compile(r"\(655\d\d\) ")
_GLFW_MISMATCH = re.compile(
    r"module 'glfw[\w.]*' has no attribute|from 'glfw|undefined symbol: glfw|function 'glfw\w+' not found"
)
_BASIC_ADAPTER = re.compile("Microsoft Basic Display|Microsoft 基本显示|GDI Generic", re.IGNORECASE)
_GLFW_ALIASES = ("", "glfw", "glx", "wgl", "enable", "enabled", "on", "true", "1")


def judge(facts: Facts) -> list[Finding]:
    if toolkit := _broken_glfw(facts):
        return [toolkit]
    if OFF_SCREEN not in facts.results:
        return [skipped("rendering", "MuJoCo")]
    if not frames.rendered(facts.results[OFF_SCREEN]):
        return [as_warning(_off_screen_problem(facts))]
    problems = filter(None, (_task_problem(facts), _window_problem(facts)))
    unneeded = [finding for finding in facts.static.upkeep if finding.area == "rendering"]
    return ([as_warning(problem) for problem in problems] or [_description(facts)]) + unneeded


def fails_of_glfw(facts: Facts, probe: Probe) -> bool:
    """Whether this step failed only because it imports a broken GLFW."""
    result = facts.results[probe]
    last_loaded = "".join(result.loading.ctypes_libraries[-1:]) if result.ending != "raised" else ""
    said = result.traceback or result.stderr
    return not result.passed and facts.failed(GLFW) and "glfw" in (said + last_loaded).lower()


def wrong_backend(facts: Facts, probe: Probe, area: str) -> Finding | None:
    """A failure that goes away with another MUJOCO_GL."""
    result, chosen = facts.results[probe], facts.static.variables.get("MUJOCO_GL", "")
    working = _working_backend(facts)
    name = result.cured_without or ("MUJOCO_GL" if working and chosen.lower() not in _GLFW_ALIASES else None)
    if name not in BACKEND_VARIABLES:
        return None
    value = working if name == "MUJOCO_GL" else None
    fix = _("MUJOCO_GL={backend} renders here. Set it:").format(backend=value) if value else _("Remove the variable:")
    return failure(
        "mujoco-gl-invalid",
        area,
        _("{name}={value} doesn't work here").format(name=name, value=facts.static.variables[name]),
        causes.error_line(result),
        fix=fix,
        variables=((name, value),),
        remedy=SetVariable(name, value),
        details=causes.details(result),
    )


def _description(facts: Facts) -> Finding:
    driver = facts.results[OFF_SCREEN].facts
    chosen = facts.static.variables.get("MUJOCO_GL", "").lower()
    summary = "{backend}, OpenGL {version}, {renderer}".format(
        backend="glfw" if chosen in _GLFW_ALIASES else chosen,
        version=driver.get("opengl", "?").partition(" ")[0],
        renderer=driver.get("renderer", "?"),
    )
    where = _("off screen and in a window") if facts.passed(WINDOW) else _("off screen (there is no display)")
    return healthy("rendering", f"{summary}; {where}", *_driver(facts.results[OFF_SCREEN]))


def _broken_glfw(facts: Facts) -> Finding | None:
    probes = (OFF_SCREEN, TASK_FRAME, WINDOW)
    mismatches = (
        probe for probe in probes if facts.failed(probe) and _GLFW_MISMATCH.search(facts.results[probe].message)
    )
    probe = GLFW if facts.failed(GLFW) else next(mismatches, None)
    if probe is None:
        return None
    stops_training = any(fails_of_glfw(facts, other) for other in (MUJOCO, GYM, TASK) if other in facts.results)
    package, result = facts.static.package("glfw"), facts.results[probe]
    if not package and not stops_training and not facts.passed(FALL):
        return None
    finding = causes.of(facts, probe, "rendering")
    # A cause outside the package, such as a variable or a library of the system's, stands as it is.
    if finding.status != "skip" and (probe is not GLFW or not package or isinstance(finding.remedy, Reinstall)):
        finding = replace(
            finding,
            id="opengl-unavailable",
            summary=_("{package} is broken or doesn't fit MuJoCo").format(package=package)
            if package
            else _("glfw isn't installed"),
            evidence=(causes.error_line(result), *(finding.evidence if probe in facts.analyses else ())),
            fix=_("Install glfw afresh. The graphics driver isn't to blame."),
            remedy=Require(("glfw>=2",))
            if not package or (probe is not GLFW and package.release < (2,))
            else Reinstall(("glfw",)),
        )
    return finding if stops_training else as_warning(finding)


def _off_screen_problem(facts: Facts) -> Finding:
    result = facts.results[OFF_SCREEN]
    if backend := wrong_backend(facts, OFF_SCREEN, "rendering"):
        return backend
    if result.ending == "hung" or result.cured_without or result.missing_module:
        return causes.of(facts, OFF_SCREEN, "rendering")
    if result.passed:
        finding = _bad_picture(result)
    elif not facts.static.has_display or _lacks_display(result):
        finding = _no_display(result)
    else:
        finding = _no_opengl(facts, result)
    return _with_cure(facts, replace(finding, details=causes.details(result)))


def _with_cure(facts: Facts, finding: Finding) -> Finding:
    if backend := _working_backend(facts):
        fix = _("MUJOCO_GL={backend} renders here. Set it:").format(backend=backend)
        setting = ("MUJOCO_GL", backend)
        return replace(finding, fix=fix, commands=(), variables=(setting,), remedy=SetVariable(*setting))
    tried = tuple(f"MUJOCO_GL={backend}: {causes.error_line(result)}" for backend, result in facts.backends.items())
    remedy = SoftwareOpenGL() if facts.static.target.os == "windows" else None
    return replace(finding, evidence=(*finding.evidence, *tried), remedy=remedy)


def _no_display(result: ProbeResult) -> Finding:
    return warning(
        "no-display",
        "rendering",
        _("there is no display, and MuJoCo's default backend needs one"),
        _("Training works without it."),
        *(_complaints(result) or [causes.error_line(result)]),
        fix=_("Install a library that renders without one (here for Debian and Ubuntu), then run the doctor again:"),
        commands=(("sudo", "apt-get", "install", "libegl1", "libgl1", "libgl1-mesa-dri", "libosmesa6"),),
    )


def _no_opengl(facts: Facts, result: ProbeResult) -> Finding:
    version, adapters = (
        result.facts.get("opengl", "").partition(" ")[0],
        (*facts.machine.other_gpus, result.facts.get("renderer", "")),
    )
    fix = ""
    if facts.static.remote_desktop:
        summary = _("this Remote Desktop session has no OpenGL that MuJoCo can use")
        fix = _("Sit at the computer itself, update its graphics driver, or use software OpenGL.")
    elif any(map(_BASIC_ADAPTER.search, adapters)):
        summary = _("Windows is using its basic display adapter, which has only OpenGL 1.1")
    elif version:
        summary = _("the graphics driver's OpenGL {version} isn't enough for MuJoCo").format(version=version)
    else:
        summary = _("no graphics driver offers OpenGL")
    overrides = (
        f"{name}={value}" for name, value in facts.static.variables.items() if name in variables.DRIVER_OVERRIDES
    )
    evidence = (
        _("Training works without it."),
        *_complaints(result),
        causes.error_line(result),
        *_driver(result),
        *overrides,
    )
    return warning("opengl-unavailable", "rendering", summary, *evidence, fix=fix)


def _bad_picture(result: ProbeResult) -> Finding:
    frame = frames.frame_of(result)
    black = frame is None or frame.verdict() == "black"
    return warning(
        "black-render",
        "rendering",
        _("the test scene comes out black") if black else _("the test scene comes out in the wrong colours"),
        *_driver(result),
        fix=_("The scene is known to be right, so update the graphics driver. --save-frame shows the picture."),
    )


def _task_problem(facts: Facts) -> Finding | None:
    if TASK_FRAME not in facts.results:
        return None
    result = facts.results[TASK_FRAME]
    if not result.passed:
        backend = (
            wrong_backend(facts, TASK_FRAME, "rendering")
            if "MUJOCO_GL" in result.message or result.cured_without
            else None
        )
        return backend or causes.of(facts, TASK_FRAME, "rendering")
    if result.facts.get("brightest") == 0:
        return warning("black-render", "rendering", _("Gymnasium's frames are black, although MuJoCo's own are right"))
    return None


def _window_problem(facts: Facts) -> Finding | None:
    result = facts.results.get(WINDOW)
    if result is None or frames.rendered(result) or _lacks_display(result):
        return None
    if result.ending == "hung":
        return causes.of(facts, WINDOW, "rendering")
    finding = _bad_picture(result) if result.passed else _no_opengl(facts, result)
    summary = _("works off screen, but not in a window: {problem}").format(problem=finding.summary)
    return replace(finding, summary=summary, details=causes.details(result))


def _lacks_display(result: ProbeResult) -> bool:
    return catalogue.get("no-display").is_mentioned_in("\n".join(result.warnings))


def _working_backend(facts: Facts) -> str | None:
    return next((backend for backend, result in facts.backends.items() if frames.rendered(result)), None)


def _complaints(result: ProbeResult) -> list[str]:
    """GLFW's first warning is the cause, and the exception only follows from it."""
    return [text for text in result.warnings if _GLFW_COMPLAINT.match(text)][:1]


def _driver(result: ProbeResult) -> list[str]:
    return ["OpenGL {opengl}, {renderer}".format(**result.facts)] if result.facts.get("opengl") else []


RENDERING_COMPONENT = Component(
    "rendering", N_("Rendering"), {"glfw": "glfw"}, (), (GLFW, OFF_SCREEN, TASK_FRAME), judge, planned=True
)
