"""End a probe that has stopped making progress, with a traceback that shows where.

A fixed deadline can't tell a hang from a first import on a slow disk, which takes minutes but keeps importing.
"""

from __future__ import annotations

import faulthandler
import sys
import time
from typing import Any

_NATIVE_ALLOWANCE = 4  # A virus scanner reads a gigabyte of CUDA before one DLL loads.
_REWIND_SECONDS = 1.0


class Watchdog:
    def __init__(self) -> None:
        self._idle_timeout = 0.0
        self._allowed = 0.0
        self._wound_at = 0.0
        sys.addaudithook(self._on_event)

    def start(self, idle_timeout: float) -> None:
        """From now on, allow this many seconds between two signs of progress."""
        self._idle_timeout = idle_timeout
        self._wind(native=False)

    def _wind(self, *, native: bool) -> None:
        allowed = self._idle_timeout * (_NATIVE_ALLOWANCE if native else 1)
        # Each winding starts a thread, and there are thousands of imports.
        if allowed != self._allowed or time.monotonic() - self._wound_at > _REWIND_SECONDS:
            self._allowed, self._wound_at = allowed, time.monotonic()
            faulthandler.dump_traceback_later(allowed + _REWIND_SECONDS, exit=True, file=2)

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "import":
            self._wind(native=bool(arguments[1]))
        elif event == "ctypes.dlopen":
            self._wind(native=True)
