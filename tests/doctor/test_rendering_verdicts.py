"""Each reason for not rendering is told from the others, and gets its own cure."""

import random
from dataclasses import replace

import pytest

from rlsetup.components.gymnasium import TASK, TASK_FRAME
from rlsetup.components.mujoco import GLFW, MUJOCO, OFF_SCREEN, WINDOW
from rlsetup.components.mujoco.frames import Frame, frame_of
from rlsetup.model.remedies import Reinstall, Require, SetVariable, SoftwareOpenGL
from tests.lab.facts import (
    BLACK,
    BLUE,
    GREEN,
    LAPTOP,
    LINUX,
    RED,
    YELLOW,
    facts,
    judge,
    only_problem,
    picture,
    problems,
    raised,
    skipped,
)

NO_CONTEXT = raised("FatalError: gladLoadGL error", "(65542) b'WGL: The driver does not appear to support OpenGL'")
NO_X11 = raised("FatalError: gladLoadGL error", "(65550) b'X11: Failed to open display :7'")
TOO_OLD = raised("FatalError: OpenGL version 1.5 or higher required", facts={"opengl": "1.1.0", "renderer": "Any"})


@pytest.mark.parametrize(
    ("quarters", "verdict"),
    [
        ((RED, GREEN, BLUE, YELLOW), "right"),
        ((BLUE, YELLOW, RED, GREEN), "wrong"),
        ([(255, 255, 255)] * 4, "wrong"),
        ([BLACK] * 4, "black"),
    ],
)
def test_a_frame_is_judged_by_its_colours(quarters, verdict):
    assert frame_of(picture(quarters)).verdict() == verdict


def test_noise_is_no_picture():
    assert Frame(64, 48, random.Random(0).randbytes(64 * 48 * 3)).verdict() == "wrong"


def test_a_healthy_line_names_backend_version_and_renderer():
    assert (
        next(found for found in judge(facts()) if found.area == "rendering").summary
        == "glfw, OpenGL 4.6.0, GeForce RTX 3060; off screen and in a window"
    )


@pytest.mark.parametrize(
    ("result", "change", "says"),
    [
        (NO_CONTEXT, {}, "no graphics driver"),
        (NO_CONTEXT, {"remote_desktop": True}, "Remote Desktop"),
        (NO_CONTEXT, {"machine": replace(LAPTOP, other_gpus=("Microsoft Basic Display Adapter",))}, "basic display"),
        (TOO_OLD, {}, "OpenGL 1.1.0"),
    ],
)
def test_windows_without_opengl_is_offered_a_software_renderer(result, change, says):
    found = only_problem(facts({OFF_SCREEN: result}, **change), "opengl-unavailable", "warn")
    assert says in found.summary and found.remedy == SoftwareOpenGL()


@pytest.mark.parametrize("variables", [{}, {"DISPLAY": ":7"}], ids=["unset", "invented"])
def test_a_server_gets_the_backend_that_works(variables):
    backends = {"egl": raised("ImportError: no device"), "osmesa": picture()}
    server = facts({OFF_SCREEN: NO_X11}, target=LINUX, backends=backends, variables=variables)
    assert only_problem(server, "no-display", "warn").remedy == SetVariable("MUJOCO_GL", "osmesa")
    assert not problems(facts({WINDOW: NO_X11}, target=LINUX, variables={**variables, "MUJOCO_GL": "osmesa"}))


def test_a_server_where_no_backend_works_gets_the_package_to_install():
    server = facts({OFF_SCREEN: NO_X11}, target=LINUX, backends={"egl": raised("ImportError: no device")})
    found = only_problem(server, "no-display", "warn")
    assert found.remedy is None and "libosmesa6" in found.commands[0]


def test_a_backend_that_breaks_the_import_is_a_failure():
    error = raised("RuntimeError: invalid value for environment variable MUJOCO_GL: egl", cured_without="MUJOCO_GL")
    broken = facts({MUJOCO: error}, variables={"MUJOCO_GL": "egl"}, backends={"glfw": picture()})
    assert only_problem(broken, "mujoco-gl-invalid").remedy == SetVariable("MUJOCO_GL", "glfw")
    assert set(skipped(broken)) == {"gymnasium", "rendering"}


def test_a_backend_that_only_gymnasium_refuses_is_a_warning():
    error = raised("RuntimeError: Environment variable MUJOCO_GL must be one of", cured_without="MUJOCO_GL")
    only_problem(facts({TASK_FRAME: error}, variables={"MUJOCO_GL": "wgl"}), "mujoco-gl-invalid", "warn")


def test_a_broken_glfw_fails_only_if_it_stops_the_task():
    error = raised("ImportError: Failed to load GLFW3 shared library.", inside="glfw")
    broken = facts({GLFW: error, TASK: error})
    assert only_problem(broken, "opengl-unavailable").remedy == Reinstall(("glfw",))
    assert skipped(broken) == {"gymnasium": "needs a working glfw"}
    only_problem(facts({GLFW: error}), "opengl-unavailable", "warn")


def test_a_missing_glfw():
    error = raised("ModuleNotFoundError: No module named 'glfw'", missing_module="glfw")
    broken = facts({GLFW: error, TASK: error}, without=["glfw"])
    assert only_problem(broken, "opengl-unavailable").remedy == Require(("glfw>=2",))


def test_a_glfw_that_lacks_what_mujoco_calls():
    error = raised("AttributeError: module 'glfw' has no attribute 'window_hint'")
    assert "glfw 2.11.1" in only_problem(facts({OFF_SCREEN: error}), "opengl-unavailable", "warn").summary


@pytest.mark.parametrize(("step", "says"), [(OFF_SCREEN, "comes out black"), (WINDOW, "not in a window")])
def test_a_black_frame(step, says):
    assert says in only_problem(facts({step: picture([BLACK] * 4)}), "black-render", "warn").summary
