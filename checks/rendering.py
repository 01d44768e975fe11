"""Probes that render four balls of known colours and hand over the pixels. rlsetup judges them."""

from __future__ import annotations

import base64
import ctypes
import zlib
from typing import Any, Callable

_WIDTH, _HEIGHT = 320, 240
_GL_RENDERER, _GL_VERSION = 0x1F01, 0x1F02
_SCENE = """
<mujoco>
  <visual>
    <headlight ambient=".4 .4 .4" diffuse=".6 .6 .6" specular="0 0 0"/>
    <quality shadowsize="0" offsamples="0"/>
  </visual>
  <worldbody>
    <camera pos="0 0 4" fovy="45"/>
    <geom type="plane" size="4 4 1" pos="0 0 -1" rgba=".8 .8 .8 1"/>
    <geom size=".6" pos="-1.1 .83 0" rgba="1 0 0 1"/>
    <geom size=".6" pos="1.1 .83 0" rgba="0 1 0 1"/>
    <geom size=".6" pos="-1.1 -.83 0" rgba="0 0 1 1"/>
    <geom size=".6" pos="1.1 -.83 0" rgba="1 1 0 1"/>
  </worldbody>
</mujoco>
"""


def toolkit(note: Callable[..., None]) -> None:
    """Load GLFW, which Gymnasium's MuJoCo tasks import even when they don't render."""
    import glfw

    note(version=glfw.__version__, library=".".join(map(str, glfw.get_version())))


def off_screen(note: Callable[..., None]) -> None:
    import mujoco

    context = mujoco.GLContext(_WIDTH, _HEIGHT)
    context.make_current()
    _describe_driver(note, through_glfw="glfw" in type(context).__module__)
    _draw(note, mujoco.mjtFramebuffer.mjFB_OFFSCREEN, _WIDTH, _HEIGHT)


def window(note: Callable[..., None]) -> None:
    """The window is visible for a moment, because OpenGL leaves a hidden one's pixels undefined."""
    import glfw
    import mujoco

    glfw.init()
    glfw.window_hint(glfw.FOCUSED, False)
    glfw.window_hint(glfw.FLOATING, True)
    handle = glfw.create_window(_WIDTH, _HEIGHT, "rlsetup doctor", None, None)
    if not handle:
        raise RuntimeError("could not create window")
    glfw.make_context_current(handle)
    glfw.poll_events()
    _describe_driver(note, through_glfw=True)
    _draw(note, mujoco.mjtFramebuffer.mjFB_WINDOW, *glfw.get_framebuffer_size(handle))


def _describe_driver(note: Callable[..., None], *, through_glfw: bool) -> None:
    """Asked before MuJoCo uses the context, since it gives up on an old OpenGL without saying which it got."""
    get_string: Any
    if through_glfw:
        import glfw

        # Not through PyOpenGL, which would find the system's OpenGL where the context is a software renderer's.
        if not glfw.get_current_context():
            return
        get_string = ctypes.cast(glfw.get_proc_address("glGetString"), ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_uint))
    else:
        from OpenGL import GL

        get_string = GL.glGetString
    version, renderer = ((get_string(name) or b"").decode(errors="replace") for name in (_GL_VERSION, _GL_RENDERER))
    note(opengl=version, renderer=renderer)


def _draw(note: Callable[..., None], buffer: Any, width: int, height: int) -> None:
    """Without `mujoco.Renderer`, which MuJoCo 2.2 lacks and which can't draw into a window."""
    import mujoco
    import numpy

    model = mujoco.MjModel.from_xml_string(_SCENE)
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    camera = mujoco.MjvCamera()
    camera.type, camera.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0
    scene = mujoco.MjvScene(model, maxgeom=16)
    mujoco.mjv_updateScene(
        model, data, mujoco.MjvOption(), mujoco.MjvPerturb(), camera, mujoco.mjtCatBit.mjCAT_ALL, scene
    )
    context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_100)
    mujoco.mjr_setBuffer(buffer, context)
    viewport = mujoco.MjrRect(0, 0, width, height)
    mujoco.mjr_render(viewport, scene, context)
    pixels = numpy.zeros((height, width, 3), numpy.uint8)
    mujoco.mjr_readPixels(pixels, None, viewport, context)
    top_row_first = pixels[::-1].tobytes()
    note(width=width, height=height, pixels=base64.b64encode(zlib.compress(top_row_first, 1)).decode())
