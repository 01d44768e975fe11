"""Listen to a program's error output without changing what it is: a terminal stays one."""

from __future__ import annotations

import contextlib
import ctypes
import os
import subprocess
import sys
from pathlib import Path

from rlsetup.system import textfiles
from rlsetup.system.running import relay

_STDOUT, _STDERR = 1, 2


class Relayed:
    """The program writes to a pipe or a pseudo-terminal, and relay.py passes that on."""

    def __init__(self) -> None:
        source, self.stderr = _channel()
        # After `2>&1` both take the same way, or their lines would change order.
        self.stdout = self.stderr if not os.isatty(_STDERR) and _is_one_stream() else None
        self.resize()
        self._relay = subprocess.Popen(
            [sys.executable, "-I", "-S", relay.__file__],
            stdin=source,
            stdout=subprocess.PIPE,
            cwd="/",
            # Out of the reach of Ctrl+C, on either system.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        os.close(source)

    def resize(self) -> None:
        if sys.platform != "win32":
            with contextlib.suppress(OSError):  # A pipe has no size.
                fcntl.ioctl(self.stderr, termios.TIOCSWINSZ, fcntl.ioctl(_STDERR, termios.TIOCGWINSZ, bytes(8)))

    def collect(self, exception: Path, *, wanted: bool) -> str:
        """Wait until the program's output has been passed on, but not for its background workers."""
        assert self._relay.stdout is not None
        with contextlib.suppress(OSError):
            os.write(self.stderr, relay.MARK)
        with self._relay.stdout as excerpt:
            data = excerpt.read(int.from_bytes(excerpt.read(relay.LENGTH_BYTES), "big"))
        return textfiles.decode(data) if wanted else ""

    def close(self) -> None:
        os.close(self.stderr)


class Console:
    """Nothing can stand in for a Windows console, so the program gets the real one, which is read afterwards."""

    stdout = stderr = None

    def resize(self) -> None:
        pass

    def collect(self, exception: Path, *, wanted: bool) -> str:
        """Windows Terminal lets only the visible rows be read, so the exception that the program noted comes too."""
        shown = "\n".join(_console_rows()).rpartition("rlsetup run: ")[2] if wanted else ""
        return shown.rstrip() + "\n" + (exception.read_text("utf-8") if exception.exists() else "")

    def close(self) -> None:
        pass


def tap() -> Relayed | Console:
    return Console() if _console_rows() else Relayed()


if sys.platform == "win32":
    import msvcrt
    from ctypes import wintypes

    def _handle(descriptor: int) -> wintypes.HANDLE:
        return wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))

    def _is_one_stream() -> bool:
        # To `os.path.sameopenfile`, all pipes are the same.
        return bool(ctypes.WinDLL("kernelbase").CompareObjectHandles(_handle(_STDOUT), _handle(_STDERR)))

    def _console_rows() -> list[str]:
        """Down to the cursor; none if stderr isn't a console."""
        kernel32, console = ctypes.WinDLL("kernel32"), _handle(_STDERR)
        info = (ctypes.c_short * 11)()  # CONSOLE_SCREEN_BUFFER_INFO
        if not kernel32.GetConsoleScreenBufferInfo(console, info):
            return []
        width, cursor_row = info[0], info[3]
        rows, text, length = [], ctypes.create_unicode_buffer(width), wintypes.DWORD()
        for row in range(cursor_row + 1):
            kernel32.ReadConsoleOutputCharacterW(console, text, width, row << 16, ctypes.byref(length))
            rows.append(ctypes.wstring_at(text, length.value).rstrip())
        return rows

    def _channel() -> tuple[int, int]:
        return os.pipe()

else:
    import fcntl
    import termios
    import tty

    def _is_one_stream() -> bool:
        return os.path.sameopenfile(_STDOUT, _STDERR)

    def _console_rows() -> list[str]:
        return []

    def _channel() -> tuple[int, int]:
        if not os.isatty(_STDERR):
            return os.pipe()
        source, sink = os.openpty()
        tty.setraw(sink)  # The real terminal translates the line ends.
        return source, sink
