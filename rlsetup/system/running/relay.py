"""A process that copies its input to its stderr for as long as anything writes, even long after rlsetup has gone.

When MARK arrives, all before it has been passed on. The relay then answers on stdout with a length and an excerpt.
"""

import errno
import os
import time

MARK = b"\xff\x00rlsetup: the program has ended\x00"
LENGTH_BYTES = 4
_KEPT_BYTES = 8_000_000
_CHUNK_BYTES = 1_000_000
_NO_READER = (errno.EPIPE, errno.EINVAL)  # Windows gives the second.


class _Excerpt:
    def __init__(self) -> None:
        self._start = bytearray()
        self._ending = bytearray()

    def add(self, data: bytes) -> None:
        (self._start if len(self._start) < _KEPT_BYTES else self._ending).extend(data)
        del self._ending[:-_KEPT_BYTES]

    def whole_lines(self) -> bytearray:
        """A character that was cut in two would hide the encoding."""
        if len(self._ending) < _KEPT_BYTES:
            return self._start + self._ending
        return self._start[: self._start.rfind(b"\n") + 1] + self._ending[self._ending.find(b"\n") + 1 :]


def _read() -> bytes:
    try:
        return os.read(0, _CHUNK_BYTES)
    except OSError:
        return b""  # How a pseudo-terminal ends.


def _write(descriptor: int, data: bytes | bytearray) -> bool:
    """False if nobody reads any more."""
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:
            time.sleep(0.01)
        except OSError as error:
            return error.errno not in _NO_READER
    return True


def _split_off_start_of_mark(data: bytes) -> tuple[bytes, bytes]:
    start = data.rfind(MARK[:1], -len(MARK))
    return (data[:start], data[start:]) if start >= 0 and MARK.startswith(data[start:]) else (data, b"")


def main() -> None:
    excerpt, held = _Excerpt(), b""
    while chunk := _read():
        data, mark, later = (held + chunk).partition(MARK)
        data, held = (data, later) if mark else _split_off_start_of_mark(data)
        if not _write(2, data):
            return  # The program now meets the broken pipe itself.
        excerpt.add(data)
        if mark:
            kept = excerpt.whole_lines()
            _write(1, len(kept).to_bytes(LENGTH_BYTES, "big") + kept)
            break
    while _write(2, held) and (held := _read()):
        pass


if __name__ == "__main__":
    main()
