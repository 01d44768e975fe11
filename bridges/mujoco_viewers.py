"""The two viewers that gym's -v2 and -v3 tasks draw with."""

from __future__ import annotations

import importlib
from typing import Any

import mujoco
import numpy

_MOST_GEOMS = 1000
_LARGEST_FRAME = (1280, 1024)
_WINDOW = (960, 720)


class _Viewer:
    """Its OpenGL context must be current."""

    def __init__(self, sim: Any) -> None:
        self._model, self._data = sim.model.raw, sim.data.raw
        sim.forward()
        self.cam, self.vopt = mujoco.MjvCamera(), mujoco.MjvOption()
        self.cam.lookat[:] = numpy.median(self._data.geom_xpos, axis=0)
        self.cam.distance = self._model.stat.extent
        self._scene = mujoco.MjvScene(self._model, _MOST_GEOMS)
        self._model.vis.global_.offwidth, self._model.vis.global_.offheight = _LARGEST_FRAME
        self._context = mujoco.MjrContext(self._model, mujoco.mjtFontScale.mjFONTSCALE_150)

    def _draw(self, width: int, height: int, camera_id: int | None) -> None:
        if camera_id is not None:
            self.cam.fixedcamid = camera_id
            self.cam.type = mujoco.mjtCamera.mjCAMERA_FREE if camera_id == -1 else mujoco.mjtCamera.mjCAMERA_FIXED
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(self._model, self._data, self.vopt, None, self.cam, everything, self._scene)
        mujoco.mjr_render(mujoco.MjrRect(0, 0, width, height), self._scene, self._context)


class MjRenderContextOffscreen(_Viewer):
    def __init__(self, sim: Any, device_id: int = -1) -> None:
        self._opengl = mujoco.GLContext(*_LARGEST_FRAME)
        self._opengl.make_current()
        super().__init__(sim)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)

    def render(self, width: int, height: int, camera_id: int | None = None) -> None:
        self._opengl.make_current()
        self._draw(width, height, camera_id)

    def read_pixels(self, width: int, height: int, depth: bool = True) -> Any:
        colours, depths = numpy.empty((height, width, 3), numpy.uint8), numpy.empty((height, width), numpy.float32)
        mujoco.mjr_readPixels(colours, depths, mujoco.MjrRect(0, 0, width, height), self._context)
        return (colours, depths) if depth else colours


class MjViewer(_Viewer):
    """A window that follows the task. It has none of mujoco-py's keys."""

    def __init__(self, sim: Any) -> None:
        self._glfw = importlib.import_module("glfw")
        self._glfw.init()
        self._glfw.default_window_hints()
        self.window = self._glfw.create_window(*_WINDOW, "MuJoCo", None, None)
        self._glfw.make_context_current(self.window)
        super().__init__(sim)

    def render(self) -> None:
        glfw = self._glfw
        if glfw.window_should_close(self.window):
            raise SystemExit(0)
        glfw.make_context_current(self.window)
        width, height = glfw.get_framebuffer_size(self.window)
        self._draw(width, height, 0 if self._model.ncam else None)
        glfw.swap_buffers(self.window)
        glfw.poll_events()
