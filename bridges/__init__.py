"""Bridges between old RL code and what runs here. `rlsetup install --project` lists those that are active.

Python imports this file at every start, so it imports nothing new itself: each bridge waits for its library.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from types import ModuleType
    from typing import Any

_GYMS = ("gym", "gymnasium")
_OF_MUJOCO_PY = ("gym.envs.mujoco", "gymnasium.envs.mujoco", "gymnasium.envs.mujoco.mujoco_py_env")
# Each bridge's function in this package, with the modules whose import it joins.
_HOOKS = {
    "mujoco-tasks": ("mujoco_tasks.join", _OF_MUJOCO_PY),
    "atari-tasks": ("atari_tasks.join", _GYMS),
    "renumbered": ("renumbered.join", _GYMS),
    "any-path": ("windows.open_any_path", ("mujoco", "ale_py")),
    "spawn": ("windows.spawn_for_fork", ("multiprocessing.context",)),
}
_LINUX_RENDERERS = ("egl", "osmesa", "glx")

settings: dict[str, Any] = {}
_said: set[str] = set()


def say(message: str) -> None:
    """Once in each process."""
    if message not in _said and sys.stderr:
        _said.add(message)
        print(f"rlsetup: {message}", file=sys.stderr)


def activate(given: Mapping[str, Any]) -> None:
    if settings:  # A venv reads its .pth files twice.
        return
    settings.update(given)
    sys.meta_path.insert(0, _Finder())
    if "renderer" in settings["bridges"]:
        _keep_the_renderer()
    if "console" in settings["bridges"] and hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")


def _keep_the_renderer() -> None:
    """Scripts set the variable themselves, some after they have imported MuJoCo."""
    environ: Any = type(os.environ)
    store = environ.__setitem__

    def set_variable(self: Any, name: str, value: str) -> None:
        if name in ("MUJOCO_GL", "PYOPENGL_PLATFORM") and str(value).lower() in _LINUX_RENDERERS:
            value = "glfw" if name == "MUJOCO_GL" else "nt"
        store(self, name, value)

    environ.__setitem__ = set_variable
    os.environ.update({name: os.environ[name] for name in ("MUJOCO_GL", "PYOPENGL_PLATFORM") if name in os.environ})


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> Any:
        hooks = [hook for bridge, (hook, names) in _HOOKS.items() if name in names and bridge in settings["bridges"]]
        stands_in = name == "atari_py" and "atari-py" in settings["bridges"]
        if not (hooks or stands_in or name in settings["notices"]):
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, __path__ if stands_in else path)
        if spec and spec.loader:
            for hook in hooks:
                spec.loader.exec_module = _joined(hook, spec.loader.exec_module)
            if name in settings["notices"]:
                spec.loader.exec_module = _announced(settings["notices"][name], spec.loader.exec_module)
        return spec


def _joined(hook: str, execute: Callable[[ModuleType], None]) -> Callable[[ModuleType], None]:
    """A hook is given the module and the means to execute it, so that it can act before and after."""
    from importlib import import_module

    file, function = hook.split(".")
    return lambda module: getattr(import_module(f".{file}", __name__), function)(module, execute)


def _announced(notice: str, execute: Callable[[ModuleType], None]) -> Callable[[ModuleType], None]:
    def announce(module: ModuleType) -> None:
        say(notice)
        execute(module)

    return announce
