"""Listen to a program's output without changing what it is: a terminal stays one, and so does a pipe."""

from __future__ import annotations

import contextlib
import ctypes
import os
import stat
import subprocess
import sys
from pathlib import Path

from rlsetup.system import textfiles
from rlsetup.system.running import relay

_STDOUT, _STDERR = 1, 2
_OUTPUT_KEPT = 50_000


class _Relay:
    """The program writes to `sink`, a pipe or a pseudo-terminal, and relay.py passes that on to one of our streams."""

    def __init__(self, channel: tuple[int, int], stream: int) -> None:
        source, self.sink = channel
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", relay.__file__],
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=stream,
            cwd="/",
            # Out of the reach of Ctrl+C, on either system.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        os.close(source)

    def collect(self, *, wanted: bool) -> str:
        """Wait until the program's output has been passed on, but not for its background workers."""
        assert self._process.stdout is not None
        with contextlib.suppress(OSError):
            os.write(self.sink, relay.MARK)
        with self._process.stdout as excerpt:
            data = excerpt.read(int.from_bytes(excerpt.read(relay.LENGTH_BYTES), "big"))
        return textfiles.decode(data) if wanted else ""

    def close(self) -> None:
        os.close(self.sink)


class Relayed(_Relay):
    def __init__(self) -> None:
        super().__init__(_channel(), _STDERR)
        self.stderr = self.sink
        # After `2>&1` both take the same way, or their lines would change order.
        self.stdout = self.sink if not os.isatty(_STDERR) and _is_one_stream() else None
        self.resize()

    def resize(self) -> None:
        if sys.platform != "win32":
            with contextlib.suppress(OSError):  # A pipe has no size.
                fcntl.ioctl(self.sink, termios.TIOCSWINSZ, fcntl.ioctl(_STDERR, termios.TIOCGWINSZ, bytes(8)))


class Console:
    """Nothing can stand in for a Windows console, so the program gets the real one, which is read afterwards."""

    stdout = stderr = None

    def resize(self) -> None:
        pass

    def collect(self, *, wanted: bool) -> str:
        return "\n".join(_console_rows()).rpartition("rlsetup run: ")[2].rstrip() if wanted else ""

    def close(self) -> None:
        pass


class Output:
    """Standard output: a pipe is relayed, and a file is read afterwards. A terminal is left to the program."""

    def __init__(self, *, is_tapped: bool) -> None:
        mode, size = 0, 0
        with contextlib.suppress(OSError):
            mode, size = (0, 0) if is_tapped else (os.fstat(_STDOUT).st_mode, os.fstat(_STDOUT).st_size)
        self._relay = _Relay(os.pipe(), _STDOUT) if stat.S_ISFIFO(mode) else None
        self._start = size if stat.S_ISREG(mode) else None
        self.descriptor = self._relay.sink if self._relay else None

    def collect(self, *, wanted: bool) -> str:
        if self._relay:
            return self._relay.collect(wanted=wanted)[-_OUTPUT_KEPT:]
        if wanted and self._start is not None:
            with contextlib.suppress(OSError), _path_of(_STDOUT).open("rb") as file:
                file.seek(max(self._start, file.seek(0, os.SEEK_END) - _OUTPUT_KEPT))
                return textfiles.decode(file.read(_OUTPUT_KEPT))
        return ""

    def close(self) -> None:
        if self._relay:
            self._relay.close()


def tap() -> Relayed | Console:
    return Console() if _console_rows() else Relayed()


if sys.platform == "win32":
    import msvcrt
    from ctypes import wintypes

    def _handle(descriptor: int) -> wintypes.HANDLE:
        return wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))

    def _path_of(descriptor: int) -> Path:
        name = ctypes.create_unicode_buffer(32_768)
        ctypes.WinDLL("kernel32").GetFinalPathNameByHandleW(_handle(descriptor), name, len(name), 0)
        return Path(name.value)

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

    def _path_of(descriptor: int) -> Path:
        return Path(f"/proc/self/fd/{descriptor}")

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
