"""The -v2 and -v3 tasks, by gym's own code and model files, with the maintained MuJoCo beneath them.

Only gym gets to see this in the place of mujoco-py. It is what those tasks use, not the whole library.
"""

from __future__ import annotations

import collections
import functools
import re
import sys
from pathlib import Path
from typing import Any, Callable

import mujoco
import numpy

from . import say
from .mujoco_viewers import MjRenderContextOffscreen, MjViewer

__all__ = ["MjRenderContextOffscreen", "MjSim", "MjSimState", "MjViewer", "load_model_from_path"]

MjSimState = collections.namedtuple("MjSimState", "time qpos qvel act udd_state")
_COUNTS = {"body": "nbody", "joint": "njnt", "geom": "ngeom", "site": "nsite", "camera": "ncam", "actuator": "nu"}
_KIND = f"({'|'.join(_COUNTS)})"


def join(module: Any, execute: Callable[[Any], None]) -> None:
    outermost = "mujoco_py" not in sys.modules
    sys.modules.setdefault("mujoco_py", sys.modules[__name__])
    try:
        execute(module)
    finally:
        if outermost:
            del sys.modules["mujoco_py"]


def load_model_from_path(path: str) -> _Model:
    say(f"this task runs on MuJoCo {mujoco.__version__}, not mujoco-py, so returns can differ from published ones.")
    text = Path(path).read_bytes().decode(errors="replace")
    if _as_it_was_read(text) == text or "file=" in text:
        return _Model(mujoco.MjModel.from_xml_path(str(path)))
    return _Model(mujoco.MjModel.from_xml_string(_as_it_was_read(text)))


def _as_it_was_read(xml: str) -> str:
    """Old MuJoCo stopped reading numbers at a slash, and took a range for no limit unless it was told so."""
    xml = re.sub(r'\bpos="([\d.]+)/[^"]*"', r'pos="\1 0 0"', xml)
    return xml if "ctrllimited" in xml else xml.replace(" ctrlrange=", ' ctrllimited="false" ctrlrange=')


class _Proxy:
    raw: Any

    def __init__(self, raw: Any, **more: Any) -> None:
        vars(self).update(raw=raw, **more)

    def __getattr__(self, name: str) -> Any:
        raw = object.__getattribute__(self, "raw")
        return getattr(raw, name) if hasattr(raw, name) else self._by_its_old_name(name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.raw, name, value)

    def _by_its_old_name(self, name: str) -> Any:
        raise NotImplementedError


class _Model(_Proxy):
    def _by_its_old_name(self, name: str) -> Any:
        found = re.fullmatch(f"(_?){_KIND}_(names|name2id|id2name)", name)
        if not found:
            raise AttributeError(name)
        private, kind, what = found.groups()
        names = tuple(getattr(self.raw, kind)(id).name for id in range(getattr(self.raw, _COUNTS[kind])))
        ids = {one: id for id, one in enumerate(names)}
        return {"names": names, "id2name": names.__getitem__, "name2id": ids if private else names.index}[what]


class _Data(_Proxy):
    @property
    def cfrc_ext(self) -> Any:
        """MuJoCo 1.5, which gym asked for, computed contact forces at every step. Later ones leave them at zero."""
        mujoco.mj_rnePostConstraint(self.model, self.raw)
        return self.raw.cfrc_ext

    def _by_its_old_name(self, name: str) -> Any:
        if name in ("body_xpos", "body_xquat", "body_xmat"):
            return getattr(self.raw, name[len("body_") :])
        found = re.fullmatch(f"get_{_KIND}_(xpos|xipos|xquat|xmat|qpos|qvel)", name)
        if not found:
            raise AttributeError(name)
        return functools.partial(self._field, *found.groups())

    def _field(self, kind: str, field: str, name: str) -> Any:
        value = getattr(getattr(self.raw, kind)(name), field)
        return value.reshape(3, 3) if field == "xmat" else value[0] if len(value) == 1 else value


class MjSim:
    def __init__(self, model: _Model) -> None:
        self.model, self.data = model, _Data(mujoco.MjData(model.raw), model=model.raw)
        self._camera: MjRenderContextOffscreen | None = None

    def step(self) -> None:
        mujoco.mj_step(self.model.raw, self.data.raw)

    def forward(self) -> None:
        mujoco.mj_forward(self.model.raw, self.data.raw)

    def reset(self) -> None:
        mujoco.mj_resetData(self.model.raw, self.data.raw)

    def get_state(self) -> MjSimState:
        data = self.data.raw
        return MjSimState(data.time, data.qpos.copy(), data.qvel.copy(), data.act.copy() if data.act.size else None, {})

    def set_state(self, state: MjSimState) -> None:
        data = self.data.raw
        data.time, data.qpos[:], data.qvel[:] = state.time, state.qpos, state.qvel
        if data.act.size:
            data.act[:] = numpy.asarray(state.act)

    def render(self, width: int, height: int, *, camera_name: str | None = None, depth: bool = False) -> Any:
        self._camera = self._camera or MjRenderContextOffscreen(self)
        self._camera.render(width, height, self.model.camera_name2id(camera_name) if camera_name else None)
        return self._camera.read_pixels(width, height, depth)
