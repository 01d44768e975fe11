"""Start the programs that rlsetup needs. A crash or a hang is a result, and no child outlives rlsetup."""

from __future__ import annotations

import contextlib
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from rlsetup.system import lifetime

Argv = Sequence[str | Path]
Changes = Mapping[str, str | None]
"""Changes to the environment variables; None removes one."""

_KEPT_BYTES = 16_000_000
_POLL_SECONDS = 0.1
_LINGER_SECONDS = 2.0
_running: set[int] = set()
_running_lock = threading.Lock()


@dataclass(frozen=True)
class Outcome:
    """How a child ended. `status` is None if it never started (`stderr` says why) or ran out of time."""

    status: int | None
    stdout: str = ""
    stderr: str = ""
    timed_out: bool = False

    @property
    def ok(self) -> bool:
        return self.status == 0

    @property
    def crashed(self) -> bool:
        """Ended by a signal, or by a Windows exception such as 0xC0000005."""
        return self.status is not None and (self.status < 0 or self.status >= 0x80000000)

    def last_words(self, lines: int = 6) -> str:
        return "\n".join((self.stderr.strip() or self.stdout.strip()).splitlines()[-lines:])


def run(
    argv: Argv,
    *,
    deadline: float | None,
    env: Changes | None = None,
    cwd: Path | None = None,
    on_line: Callable[[str], None] | None = None,
) -> Outcome:
    """Run a program with no input for at most `deadline` seconds, passing each line of its stdout to `on_line`."""
    try:
        child = _start(argv, {"PYTHONIOENCODING": "utf-8", **(env or {})}, cwd)
    except OSError as error:
        # Windows translates the text, so only the number tells the cause for sure.
        number = f" [WinError {code}]" if (code := getattr(error, "winerror", None)) else ""
        return Outcome(None, stderr=f"{argv[0]}: {error.strerror or error}{number}")
    stdout, stderr = bytearray(), bytearray()
    try:
        with tied(child):
            for stream, line in _lines(child, deadline):
                kept = stdout if stream is child.stdout else stderr
                kept += line
                del kept[:-_KEPT_BYTES]
                if on_line and kept is stdout:
                    on_line(_text(line).rstrip("\n"))
    except TimeoutError:
        return Outcome(None, _text(stdout), _text(stderr), timed_out=True)
    return Outcome(child.returncode, _text(stdout), _text(stderr))


def end_all() -> None:
    """End the children that other threads are waiting for."""
    for pid in tuple(_running):
        lifetime.end_tree(pid)


def environment(env: Changes) -> dict[str, str]:
    """rlsetup's own variables, with these changes."""
    changes = {name.upper() if sys.platform == "win32" else name: value for name, value in env.items()}
    return {name: value for name, value in {**os.environ, **changes}.items() if value is not None}


@contextlib.contextmanager
def tied(child: subprocess.Popen[bytes]) -> Iterator[None]:
    """End the child if the block is left while it runs, or if rlsetup is killed."""
    lifetime.adopt(child.pid)
    _track(_running.add, child.pid)
    try:
        yield
    finally:
        if child.poll() is None:
            lifetime.end_tree(child.pid)
            # A process stuck inside a driver can't be killed; that must not hang rlsetup too.
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(_LINGER_SECONDS)
        _track(_running.discard, child.pid)


def _start(argv: Argv, env: Changes, cwd: Path | None) -> subprocess.Popen[bytes]:
    with _running_lock:
        lifetime.tie_children()
    return subprocess.Popen(
        [str(part) for part in argv],
        env=environment(env),
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def _track(update: Callable[[int], None], pid: int) -> None:
    with _running_lock:
        update(pid)
        lifetime.tie_children()(_running)


def _lines(child: subprocess.Popen[bytes], deadline: float | None) -> Iterator[tuple[IO[bytes], bytes]]:
    """Yield the lines of both streams until the child has ended; raise TimeoutError at the deadline."""
    arrivals: queue.Queue[tuple[IO[bytes], bytes]] = queue.Queue()
    for pipe in (child.stdout, child.stderr):
        threading.Thread(target=_queue_lines, args=(pipe, arrivals), daemon=True).start()
    expiry = time.monotonic() + (float("inf") if deadline is None else deadline)
    open_streams = 2
    while open_streams or child.poll() is None:
        ended = child.poll() is not None
        if not ended and time.monotonic() > expiry:
            raise TimeoutError
        if not open_streams:
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(_POLL_SECONDS)
            continue
        try:
            stream, line = arrivals.get(timeout=_LINGER_SECONDS if ended else _POLL_SECONDS)
        except queue.Empty:
            if ended:
                return  # Something that the child started still holds its pipes.
            continue
        if line:
            yield stream, line
        else:
            open_streams -= 1


def _queue_lines(stream: IO[bytes], arrivals: queue.Queue[tuple[IO[bytes], bytes]]) -> None:
    with stream:
        while line := stream.readline(_KEPT_BYTES):
            arrivals.put((stream, line))
    arrivals.put((stream, b""))


def _text(data: bytes | bytearray) -> str:
    return data.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
