"""Try what the start-up hook does, and what happens without part of it."""

from __future__ import annotations

import ctypes
import os
import sys
from typing import Any, Callable

from . import rendering


def main(request: dict[str, Any], emit: Callable[..., None]) -> None:
    """Load the libraries in the hook's place. With `draw`, go on to render the test scene in both ways."""
    sys.meta_path[:] = [finder for finder in sys.meta_path if getattr(finder, "__name__", "") != "RlsetupPreloader"]
    os.chdir(request["scratch"])  # MuJoCo writes its log into the working directory.
    os.environ.update(request["variables"])
    for library in request["libraries"]:
        emit("loading", path=library)
        try:
            ctypes.CDLL(library)
        except OSError as error:
            emit("tried", path=library, error=str(error))
        else:
            emit("tried", path=library, error=None)
    for probe in (rendering.off_screen, rendering.window) if request["draw"] else ():
        facts: dict[str, Any] = {}
        probe(facts.update)
        emit(probe.__name__, **facts)
