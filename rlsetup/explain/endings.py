"""What a program's exit status says when it ended without a Python error."""

from __future__ import annotations

import signal
from dataclasses import replace

from rlsetup.explain.model import Explanation, match_of
from rlsetup.system.language import _

_FIRST_WINDOWS_EXCEPTION = 0xC0000000
_INTERRUPTS = (-signal.SIGINT, 128 + signal.SIGINT, 0xC000013A)
_SIGKILL = 9
_TOLD_TO_STOP = (-1, -13, -15, 0xFFFFFFFF)  # SIGHUP, SIGPIPE, SIGTERM, and sys.exit(-1) on Windows
# Source: the NTSTATUS values in Microsoft's [MS-ERREF].
_ISSUE_OF_STATUS = {
    0xC0000135: "dll-missing",
    0xC0000139: "dll-wrong-version",
    0xC0000142: "dll-init-failed",
    0xC000007B: "dll-wrong-arch",
    0xC000012D: "paging-file-too-small",
    -_SIGKILL: "memory-exhausted",
}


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


def with_status(explanation: Explanation, status: int) -> Explanation:
    """Add what the status says to an explanation of the program's output, unless that already names the cause."""
    crashed = (status < 0 or status >= _FIRST_WINDOWS_EXCEPTION) and status not in _TOLD_TO_STOP
    if not crashed or explanation.found_a_problem:
        return explanation
    killed = _("It was killed from outside, most often for this reason.") if status == -_SIGKILL else ""
    crash = match_of(_ISSUE_OF_STATUS.get(status, "native-crash"), killed)
    return replace(explanation, matches=(crash, *explanation.matches), unexplained="")
