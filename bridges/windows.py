"""What Linux has and Windows lacks."""

from __future__ import annotations

import functools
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


def open_any_path(library: Any, execute: Callable[[Any], None]) -> None:
    """ale-py, and MuJoCo before 4.2, open no path outside ASCII. A bare file name in such a folder is fine."""
    execute(library)
    if library.__name__ == "mujoco":
        from_xml_path = library.MjModel.from_xml_path
        library.MjModel.from_xml_path = staticmethod(
            lambda filename, assets=None: _in_place(from_xml_path, filename, assets)
        )
    else:
        load_rom = library.ALEInterface.loadROM
        library.ALEInterface.loadROM = lambda self, rom: _in_place(functools.partial(load_rom, self), rom)


def _in_place(load: Callable[..., Any], file: Any, *more: Any) -> Any:
    path, here = Path(file).absolute(), Path.cwd()
    if str(path).isascii() or not path.is_file():
        return load(file, *more)
    os.chdir(path.parent)
    try:
        return load(path.name, *more)
    finally:
        os.chdir(here)
