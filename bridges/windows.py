"""What Linux has and Windows lacks."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Callable

from . import say

_FORKS = ("fork", "forkserver")


def spawn_for_fork(module: Any, execute: Callable[[Any], None]) -> None:
    execute(module)
    get_context, set_start_method = module.BaseContext.get_context, module.DefaultContext.set_start_method

    def context_for(self: Any, method: str | None = None) -> Any:
        if method in _FORKS:
            say(f"Windows has no {method}, so workers are spawned, and inherit no globals or random state.")
            method = "spawn"
        return get_context(self, method)

    def set_again(self: Any, method: str | None, force: bool = False) -> None:
        """A spawned worker imports the script anew, when its method has been set already."""
        set_start_method(self, method, force or method in _FORKS)

    module.BaseContext.get_context, module.DefaultContext.set_start_method = context_for, set_again


def open_any_path(mujoco: Any, execute: Callable[[Any], None]) -> None:
    """MuJoCo before 4.2 opens no path outside ASCII, but a bare file name in such a folder is fine."""
    execute(mujoco)
    load = mujoco.MjModel.from_xml_path

    def from_xml_path(filename: str, *more: Any, **named: Any) -> Any:
        path, here = Path(filename).absolute(), Path.cwd()
        if str(path).isascii() or not path.is_file():
            return load(filename, *more, **named)
        os.chdir(path.parent)
        try:
            return load(path.name, *more, **named)
        finally:
            os.chdir(here)

    mujoco.MjModel.from_xml_path = staticmethod(from_xml_path)
