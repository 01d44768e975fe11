"""A tidied log: what surrounds a position in its squeezed form, and the user's own line in a traceback."""

from __future__ import annotations

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence

from rlsetup.explain import tidying
from rlsetup.known_issues.phrases import condense, squeeze
from rlsetup.model.findings import SourceLine

Span = tuple[int, int]

_TRACEBACK = b"traceback(mostrecentcalllast)"
_FRAME_MARKS = (b"file'", b"-->")
_CLEANUP = b"exceptionignored"
_LINKS = (b"aboveexception", _CLEANUP, b"multiprocessing", b"subprocess", b"packages/ray/")
_WARNING = re.compile(r"Warning:|\bWARN(?:ING)?\b|\bwarning:|GLFWError: \(|DEPRECATION:")
_AFTER_A_WARNING = re.compile(
    r"\s*(?:warnings\.warn|logger\.|File \"|Traceback|Running |OMP:|Windows fatal|Fatal |Segm)|\s*$"
)
_TRACEBACK_REACH = 12_000
_FRAME_REACH = 800
_MESSAGE_REACH = 300
_WARNING_LINES = 3
_QUOTE_LENGTH = 240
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


class Log:
    def __init__(self, text: str) -> None:
        self.lines = tidying.lines_of(text)
        squeezed = [condense(line) for line in self.lines]
        self.dense = b"".join(squeezed).decode("latin-1")
        self.squeezed = b"".join(squeezed).lower()
        self._starts = [0, *itertools.accumulate(map(len, squeezed))][:-1]
        self._prompts = [
            start for start, line in zip(self._starts, self.lines, strict=True) if tidying.PROMPT.match(line)
        ]

    def line_at(self, position: int) -> int:
        return bisect.bisect_right(self._starts, position) - 1

    def command_at(self, position: int) -> int:
        """How many commands were typed before this point."""
        return bisect.bisect_right(self._prompts, position)

    def traceback_at(self, position: int) -> Span:
        """The traceback around a position, or the text between two tracebacks."""
        earliest, latest = max(0, position - _TRACEBACK_REACH), min(len(self.squeezed), position + _TRACEBACK_REACH)
        end = self.squeezed.find(_TRACEBACK, position, latest)
        return max(earliest, self.squeezed.rfind(_TRACEBACK, earliest, position)), latest if end < 0 else end

    def failing_line_at(self, span: Span) -> Span:
        """From the innermost frame to a little past the message."""
        earliest, latest = self.traceback_at(span[0])
        reach = max(earliest, span[0] - _FRAME_REACH)
        frame = max(self.squeezed.rfind(mark, reach, span[0]) for mark in _FRAME_MARKS)
        start = frame if frame >= 0 else max(earliest, span[0] - _MESSAGE_REACH)
        return start, min(latest, span[1] + _MESSAGE_REACH)

    def ends_a_word(self, position: int) -> bool:
        number = self.line_at(position - 1)
        offset = position - self._starts[number]
        if not self.squeezed[position : position + 1].isalpha():
            return True
        return offset in itertools.accumulate(len(squeeze(word)) for word in self.lines[number].split())

    def is_warning(self, position: int) -> bool:
        """Whether the message here is labelled as a warning, on its own line or on one that it continues."""
        number = self.line_at(position)
        if self.lines[number].lstrip().startswith(("logger.warn", "warnings.warn")):
            return True
        for line in reversed(self.lines[max(0, number - _WARNING_LINES + 1) : number + 1]):
            if tidying.ERROR.match(line) or _AFTER_A_WARNING.match(line):
                return False
            if _WARNING.search(line):
                return True
        return False

    def is_cleanup_after_an_error(self, position: int) -> bool:
        """Half-built objects fail again in `__del__`, which says nothing about the first error."""
        start = self.traceback_at(position)[0]
        announced = self.squeezed.rfind(_CLEANUP, max(0, start - _MESSAGE_REACH), start)
        return announced > 0 and self.squeezed.rfind(_TRACEBACK, 0, announced) >= 0

    def quote(self, span: Span) -> str:
        """The line or lines that hold a span, shortened around it."""
        first, last = self.line_at(span[0]), self.line_at(span[1] - 1)
        text = " ".join(line.strip() for line in self.lines[first : last + 1])
        sizes = itertools.accumulate(len(squeeze(character)) for character in text)
        offset = sum(size <= span[0] - self._starts[first] for size in sizes)
        return shortened(text if offset < _QUOTE_LENGTH // 2 else "..." + text[offset:])

    def last_error(self) -> Span | None:
        errors = (
            (start, start + len(squeeze(line)))
            for start, line in zip(reversed(self._starts), reversed(self.lines), strict=True)
            if tidying.ERROR.match(line) and not self.is_cleanup_after_an_error(start)
        )
        return next(errors, None)

    def error_at(self, position: int) -> str:
        """The first line of the error whose message this is part of, if it is one."""
        number = self.line_at(position)
        for line in reversed(self.lines[max(0, number - _WARNING_LINES) : number + 1]):
            if tidying.ERROR.match(line) or line.startswith("  "):
                return line if tidying.ERROR.match(line) else ""
        return ""

    def was_survived(self, position: int) -> bool:
        """Whether the program went on from the error here, to an error of its own. A worker's ends the program."""
        start, end = self.traceback_at(position)
        later = self.squeezed[end : end + _TRACEBACK_REACH]
        between = self.squeezed[position:end]
        is_linked = (
            any(word in between or word in later for word in _LINKS) or b"multiprocessing" in self.squeezed[start:end]
        )
        return later.startswith(_TRACEBACK) and not is_linked and self.command_at(end) == self.command_at(position)


def shortened(text: str) -> str:
    return text if len(text) <= _QUOTE_LENGTH else text[:_QUOTE_LENGTH].rstrip() + "..."


def users_line(log: Log, position: int) -> SourceLine | None:
    """The innermost frame outside the libraries; for an error deep in a chain, that of the traceback that follows."""
    number = log.line_at(position)
    if log.is_warning(position):
        return next(_own_frames(log.lines[number : number + 2]), None)
    following = log.lines[number + 1 : number + _LINES_AHEAD]
    if any(_CRASH_REPORT in line for line in following):
        return next(_own_frames(following), None)
    if own := users_trail(log, position):
        return own[-1]
    return next(_own_frames(following), None) if any(_CHAINED in line for line in following) else None


def users_trail(log: Log, position: int) -> tuple[SourceLine, ...]:
    return tuple(_own_frames(log.lines[log.line_at(log.traceback_at(position)[0]) : log.line_at(position) + 1]))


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
