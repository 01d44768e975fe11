"""End rlsetup's children with it, even when it is killed."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import signal
import struct
import subprocess
import sys
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from psutil import Process

# Its input ends when rlsetup does, however that happens. It then kills the processes on the last line.
_KEEPER = 'while read -r line; do pids=$line; done; [ -z "$pids" ] || kill -s KILL $pids'
_JOB_EXTENDED_LIMITS = 9
_JOB_KILL_ON_CLOSE = 0x2000
_JOB_BREAKAWAY_OK = 0x0800
_JOB_SILENT_BREAKAWAY_OK = 0x1000
_PROCESS_SET_QUOTA_AND_TERMINATE = 0x0101
_JOB_FLAGS_OFFSET = 16


@functools.cache
def tie_children() -> Callable[[Collection[int]], None]:
    """Call this before starting a child. It returns a function to tell, whenever that changes, which are running."""
    if sys.platform == "win32":
        _job()
        return lambda pids: None
    # Not Linux's parent-death signal: setting it takes Python code between fork and exec, where threads can deadlock.
    quiet = subprocess.DEVNULL
    keeper = subprocess.Popen(
        ["/bin/sh", "-c", _KEEPER], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True
    )

    def tell(pids: Collection[int]) -> None:
        assert keeper.stdin is not None
        with contextlib.suppress(OSError):
            os.write(keeper.stdin.fileno(), " ".join(map(str, pids)).encode() + b"\n")

    return tell


def adopt(pid: int) -> None:
    """Tie a child that was started inside `leaving_it_to_the_child`. What that child starts stays free."""
    if sys.platform == "win32":
        handle = ctypes.c_void_p(_kernel32.OpenProcess(_PROCESS_SET_QUOTA_AND_TERMINATE, False, pid))
        _kernel32.AssignProcessToJobObject(_job(), handle)
        _kernel32.CloseHandle(handle)


def end_tree(pid: int) -> None:
    """Kill a child and everything that it started."""
    import psutil

    with contextlib.suppress(psutil.Error, OSError):
        root = psutil.Process(pid)
        for member in (*root.children(recursive=True), root):
            with contextlib.suppress(psutil.Error, OSError):
                member.kill()


def name_of(program: Process) -> str:
    """A process's file name. Where the system won't tell, its command line may."""
    import psutil

    for ask in (program.name, lambda: Path(program.cmdline()[0]).name):
        with contextlib.suppress(psutil.Error, OSError, IndexError):
            return ask()
    return "?"


if sys.platform == "win32":
    _kernel32 = ctypes.WinDLL("kernel32")
    _kernel32.CreateJobObjectW.restype = _kernel32.OpenProcess.restype = ctypes.c_void_p

    @contextlib.contextmanager
    def leaving_it_to_the_child() -> Iterator[None]:
        """In this block, Ctrl+C and Ctrl+Break don't end us, and new processes aren't tied to us unless adopted."""
        # Not SIG_IGN, which a child would inherit.
        handlers = {number: signal.signal(number, lambda *_: None) for number in (signal.SIGINT, signal.SIGBREAK)}
        _limit(_job(), _JOB_SILENT_BREAKAWAY_OK)
        try:
            yield
        finally:
            _limit(_job())
            for number, handler in handlers.items():
                signal.signal(number, handler)

    @functools.cache
    def _job() -> ctypes.c_void_p:
        """Children inherit the job. Its only handle is never closed, so Windows closes it when we end."""
        job = ctypes.c_void_p(_kernel32.CreateJobObjectW(None, None))
        _limit(job)
        _kernel32.AssignProcessToJobObject(job, ctypes.c_void_p(-1))
        return job

    def _limit(job: ctypes.c_void_p, flags: int = 0) -> None:
        # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, all zero but for its LimitFlags.
        limits = ctypes.create_string_buffer(144 if ctypes.sizeof(ctypes.c_void_p) == 8 else 112)
        struct.pack_into("I", limits, _JOB_FLAGS_OFFSET, _JOB_KILL_ON_CLOSE | _JOB_BREAKAWAY_OK | flags)
        _kernel32.SetInformationJobObject(job, _JOB_EXTENDED_LIMITS, limits, len(limits))
