"""Facts that a log gives away: the system, the Python, the GPU, and the names and frames around a message."""

from __future__ import annotations

import functools
import itertools
import re

from rlsetup.explain import tidying
from rlsetup.explain.frames import Frames
from rlsetup.explain.log import Log, Span
from rlsetup.explain.surroundings import Surroundings, versions_in
from rlsetup.known_issues import catalogue
from rlsetup.known_issues.phrases import condense, phrase

_MESSAGE_LINES = 6
_WINDOWS = re.compile(r"[A-Z]:/|'[a-z]:/|/[Ll]ib/site-packages|WinError|win_amd64|\.dll")
_MACOS = re.compile(r"macosx_|/Users/|\.dylib")
_PYTHON = (
    r"(?:lib/python|Python)3\.(\d\d?)(?:/|\.\d)",
    r"/Python3(\d\d?)(?:-32)?/",
    r"Python\.3\.(\d\d?)_",
    r"(?:youare|you're)usingCPython3\.(\d\d?)",
    r"py-3\.(\d\d?)",
)
_CAPABILITY = (r"withCUDAcapabilitysm_(\d\d?)(\d)", r"whichisof(?:compute|cuda)capability(?:\(CC\))?(\d\d?)\.(\d)")
_GPU_NAME = re.compile(r"\b(?:GeForce |Quadro |Tesla )?(?:RTX|GTX|GT|MX) ?A?\d{3,4}M?(?: Ti| SUPER| Super)?")


def surroundings_in(log: Log) -> Surroundings:
    os = "windows" if _WINDOWS.search(log.dense) else "macos" if _MACOS.search(log.dense) else "linux"
    return Surroundings(os, versions_in(log.lines))


class Clues:
    """Patterns are for text without white space, with single quotes and forward slashes, as `Log.dense` is."""

    def __init__(self, log: Log, span: Span, around: Surroundings) -> None:
        self.log, self.span, self.around = log, span, around
        self._lines = log.line_at(span[0]), log.line_at(span[1] - 1)

    @functools.cached_property
    def message(self) -> str:
        """With its spaces, to the end of its paragraph."""
        first, last = self._lines
        following = itertools.takewhile(_goes_on, self.log.lines[last + 1 : last + _MESSAGE_LINES])
        return " ".join([*self.log.lines[first : last + 1], *following])

    @property
    def error(self) -> str:
        return self.log.error_at(self.span[0])

    @functools.cached_property
    def frames(self) -> Frames:
        return Frames.parse(self.log.dense[self.log.traceback_at(self.span[0])[0] : self.span[0]])

    @property
    def failing_code(self) -> str:
        return self.log.dense[self.log.failing_line_at(self.span)[0] : self.span[0]]

    def is_about(self, context: str) -> bool:
        """Whether the log has the words of one of the catalogue's contexts. An environment's own log needs none."""
        around_it = self.log.squeezed[: self.span[0]] + self.log.squeezed[self.span[1] :]
        return self.around.target is not None or phrase(catalogue.context(context)).is_in(around_it)

    def in_message(self, *patterns: str) -> re.Match[str] | None:
        first, last = self._lines
        return _first(patterns, condense("".join(self.log.lines[first : last + _MESSAGE_LINES])).decode("latin-1"))

    def in_traceback(self, *patterns: str) -> re.Match[str] | None:
        return _first(patterns, self.log.dense[slice(*self.log.traceback_at(self.span[0]))])

    def in_log(self, *patterns: str) -> re.Match[str] | None:
        return _first(patterns, self.log.dense)

    @property
    def os(self) -> str:
        return self.around.os

    @property
    def python(self) -> str | None:
        if self.around.target:
            return self.around.target.series
        found = self.in_log(*_PYTHON)
        return f"3.{found[1]}" if found else None

    @property
    def is_32_bit(self) -> bool:
        return bool(self.in_log(r"32bit\(Intel\)|Python3\d+-32/|currentplatform.{0,20}win32|you'reonWindows\('win32"))

    @property
    def torch(self) -> str | None:
        """The installed version, such as `2.16.0+cu132`."""
        found = self.in_log(r"(?:installedtorch==|[Tt]orch(?:version)?[:=]?)(\d\.\d\d?\.\d\+(?:cpu|cu\d{3}))")
        return found[1] if found else self.around.version("torch")

    @property
    def gpu_name(self) -> str | None:
        found = _GPU_NAME.search(" ".join(self.log.lines))
        return found[0] if found else None

    @property
    def capability(self) -> tuple[int, int] | None:
        found = self.in_log(*_CAPABILITY)
        return (int(found[1]), int(found[2])) if found else None

    @property
    def driver(self) -> str | None:
        found = self.in_log(r"(?:Driver|KMD)Version:(\d{3}\.\d\d)")
        return found[1] if found else None

    @property
    def driver_cuda(self) -> str | None:
        """The CUDA that the driver supports, which torch writes as 12040 for 12.4."""
        found = self.in_log(r"foundversion(\d\d?)0(\d)0\)")
        return f"{found[1]}.{found[2]}" if found else None


def _goes_on(line: str) -> bool:
    return bool(line) and not (tidying.PROMPT.match(line) or line.startswith(("Traceback", "During", "The above")))


def _first(patterns: tuple[str, ...], text: str) -> re.Match[str] | None:
    return next(filter(None, (re.search(pattern, text) for pattern in patterns)), None)
