"""What an exit status means."""

from __future__ import annotations

import signal

_FIRST_WINDOWS_EXCEPTION = 0xC0000000
_INTERRUPTS = (-signal.SIGINT, 128 + signal.SIGINT, 0xC000013A)
_TOLD_TO_STOP = (-1, -13, -15, 0xFFFFFFFF)  # SIGHUP, SIGPIPE, SIGTERM, and sys.exit(-1) on Windows


def was_interrupted(status: int) -> bool:
    return status in _INTERRUPTS


def died_of(report: str, status: int) -> bool:
    """Whether faulthandler's report is of the program's end. On Windows it also reports what a library then handles."""
    return report.startswith("Fatal Python error") or (
        status >= _FIRST_WINDOWS_EXCEPTION and status not in _TOLD_TO_STOP
    )


def describe(status: int) -> str:
    if status < 0:
        return {known.value: known.name for known in signal.Signals}.get(-status, str(status))
    return f"0x{status:08X}" if status >= _FIRST_WINDOWS_EXCEPTION else str(status)


def for_the_shell(status: int) -> int:
    """The same status, as a shell reports a signal and as `sys.exit` takes a Windows exception."""
    return 128 - status if status < 0 else status - 2**32 if status >= 2**31 else status


def is_a_crash(status: int) -> bool:
    return (status < 0 or status >= _FIRST_WINDOWS_EXCEPTION) and status not in _TOLD_TO_STOP
