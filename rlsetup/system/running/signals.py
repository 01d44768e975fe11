"""Leave every signal to the program: it gets each one once, and rlsetup waits for as long as it takes."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator

from rlsetup.system import lifetime

if sys.platform == "win32":

    class Redirection:
        """Ctrl+C and Ctrl+Break go to everything on the console, so there is nothing to pass on."""

        undo = None

        def wait(self, child: subprocess.Popen[bytes], on_resize: Callable[[], None]) -> int:
            return child.wait()

    @contextlib.contextmanager
    def redirected(argv: list[str]) -> Iterator[Redirection]:
        with lifetime.leaving_it_to_the_child():
            yield Redirection()

else:
    _SIGNALS = signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP, signal.SIGTTIN, signal.SIGTTOU}
    # `timeout` signals its child and then the group, and a job scheduler each process in turn.
    _SPREAD_SECONDS = 0.02
    # Answers whether it got a signal just now. It starts with all blocked, so none comes before its handler.
    _WITNESS = """
import os, signal, time
seen = {}
for number in signal.pthread_sigmask(signal.SIG_BLOCK, []):
    signal.signal(number, lambda number, frame: seen.update({number: time.monotonic()}))
signal.pthread_sigmask(signal.SIG_SETMASK, [])
while asked := os.read(0, 1):
    os.write(1, bytes([asked[0] in seen and time.monotonic() - seen.pop(asked[0]) < 2]))
"""

    class Redirection:
        """The program shares rlsetup's process group, so that terminals and job control treat it as their own.

        A signal doesn't say whether the whole group got it. A witness in the group tells: then the program has it too.
        """

        def __init__(self, witness: subprocess.Popen[bytes], undo: Callable[[], object]) -> None:
            self._witness = witness
            self.undo = undo

        def wait(self, child: subprocess.Popen[bytes], on_resize: Callable[[], None]) -> int:
            while child.poll() is None:
                number = signal.sigwait(_SIGNALS)
                if number == signal.SIGWINCH:
                    on_resize()
                if number != signal.SIGCHLD:
                    self._pass_on(number, child)
                if number == signal.SIGTSTP:
                    _suspend()
            return child.returncode

        def _pass_on(self, number: int, child: subprocess.Popen[bytes]) -> None:
            time.sleep(_SPREAD_SECONDS)
            with contextlib.suppress(ProcessLookupError):
                if self._was_witnessed(number) and os.getpgid(child.pid) == os.getpgrp():
                    _discard({number})
                else:
                    child.send_signal(number)

        def _was_witnessed(self, number: int) -> bool:
            assert self._witness.stdin is not None and self._witness.stdout is not None
            with contextlib.suppress(BrokenPipeError):
                self._witness.stdin.write(bytes([number]))
            return self._witness.stdout.read(1) == b"\1"

    @contextlib.contextmanager
    def redirected(argv: list[str]) -> Iterator[Redirection]:
        on_child = signal.signal(signal.SIGCHLD, lambda *_: None)  # An ignored one might never be sent.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)

        def unblock() -> None:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

        # With the program's command line, so that `pkill -f train.py` counts as sent to all.
        command = [argv[0], "-I", "-S", "-c", _WITNESS, *argv[1:]]
        pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
        try:
            with subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, stderr=quiet) as witness:
                yield Redirection(witness, unblock)
        finally:
            _discard(set(_SIGNALS))
            unblock()
            signal.signal(signal.SIGCHLD, on_child)

    def _discard(numbers: set[int]) -> None:
        for number in numbers & signal.sigpending():
            signal.sigwait({number})

    def _suspend() -> None:
        """The shell gives the prompt back once rlsetup has stopped too."""
        if signal.SIGCONT not in signal.sigpending():
            signal.raise_signal(signal.SIGTSTP)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGTSTP})
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTSTP})
