"""Find the user's own line in a traceback or a warning."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from rlsetup.explain.log import Log, shortened
from rlsetup.model.findings import SourceLine

_FRAMES = (
    re.compile(r'\s*File "(?P<file>[^"]+)", line (?P<line>\d{1,9})'),
    re.compile(r"(?P<file>(?:Cell|Input) In ?\[\d+\])"),
    re.compile(r"(?:File )?(?P<file>\S.{0,400}?\.py|<ipython-input-[\w-]+>)(?::\d+,?)? in \S"),
    re.compile(r"File (?P<file>\S.{0,400}?\.py):\d+$"),
    re.compile(r"(?P<file>\S.{0,400}?\.py):(?P<line>\d{1,9}): \w*Warning: "),
)
_MARKED_SOURCE = re.compile(r"--> (\d{1,9}) (.*)")
_LIBRARY = re.compile(
    r"(?:site|dist)-packages|/lib/python\d|\\lib\\(?:multiprocessing|ctypes|importlib|concurrent|\w+\.py$)"
    r"|^<(?!ipython)|\.p[xy][xi]$",
    re.IGNORECASE,
)
_CRASH_REPORT = "most recent call first"
_CHAINED = "above exception"
_LINES_AHEAD = 80


def users_line(log: Log, position: int) -> SourceLine | None:
    """The innermost frame outside the libraries; for an error deep in a chain, that of the traceback that follows."""
    number = log.line_at(position)
    if log.is_warning(position):
        return next(_own_frames(log.lines[number : number + 2]), None)
    start = log.line_at(log.traceback_at(position)[0])
    following = log.lines[number + 1 : number + _LINES_AHEAD]
    if any(_CRASH_REPORT in line for line in following):
        return next(_own_frames(following), None)
    if own := list(_own_frames(log.lines[start : number + 1])):
        return own[-1]
    return next(_own_frames(following), None) if any(_CHAINED in line for line in following) else None


def _own_frames(lines: Sequence[str]) -> Iterator[SourceLine]:
    lines = [line for line in lines if line]
    for line, next_line in zip(lines, [*lines[1:], ""], strict=False):
        frame = next(filter(None, (pattern.match(line) for pattern in _FRAMES)), None)
        if frame is None or _LIBRARY.search(frame["file"]):
            continue
        if marked := _MARKED_SOURCE.match(next_line):
            yield SourceLine(frame["file"], int(marked[1]), shortened(marked[2].strip()))
        elif number := frame.groupdict().get("line"):
            is_code = next_line.startswith("  ") and not next_line.lstrip().startswith(("File ", "..."))
            yield SourceLine(frame["file"], int(number), shortened(next_line.strip()) if is_code else "")
