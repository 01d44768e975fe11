"""A probe tries one thing in the target Python. These are its description, and how a run of it ended."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

Ending = Literal["passed", "raised", "crashed", "hung"]


@dataclass(frozen=True, eq=False)
class Probe:
    function: str
    """In `checks/`, such as `pytorch.load`."""
    package: str
    """The distribution that it tests."""
    needs: tuple[Probe, ...] = ()
    proves: str = ""
    """What the doctor says once it has passed."""
    suspects: tuple[str, ...] = ()
    """Variables that can make it fail. After a failure it runs again without those that are set."""
    slowness: int = 1
    """How many idle timeouts it may go with no sign of progress."""
    needs_hardware: bool = False
    """It fails every day for want of a GPU or a display, which no look at the package's files would explain."""
    thorough: bool = False
    """It takes seconds, so only `install` runs it."""

    def with_needs(self) -> list[Probe]:
        """This probe, after all that it needs."""
        return list(dict.fromkeys([*(earlier for need in self.needs for earlier in need.with_needs()), self]))


@dataclass(frozen=True)
class Loading:
    """What the system's loader had been asked for when a probe ended."""

    dll_folders: tuple[Path, ...] = ()
    ctypes_libraries: tuple[str, ...] = ()
    extension: Path | None = None
    libraries: tuple[Path, ...] = ()


@dataclass(frozen=True)
class ProbeResult:
    """One run of one probe."""

    ending: Ending = "passed"
    facts: Mapping[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    exception: str = ""
    message: str = ""
    winerror: int | None = None
    missing_module: str | None = None
    traceback: str = ""
    status: int | None = None
    """The exit status after a crash."""
    stderr: str = ""
    loading: Loading = Loading()
    cured_without: str | None = None
    """An environment variable without which the same probe passed."""

    @property
    def passed(self) -> bool:
        return self.ending == "passed"

    @property
    def text(self) -> str:
        """Everything that was said, to search for known errors."""
        return "\n".join((*self.warnings, self.traceback, self.message, self.stderr))

    def passed_through(self, module: str) -> bool:
        """Whether the error or crash came from inside this top-level module, or from failing to find it."""
        frames = self.traceback or self.stderr
        return self.missing_module == module or bool(re.search(rf"-packages[\\/]{re.escape(module)}[\\/]", frames))


ProbeResults = Mapping[Probe, ProbeResult]
"""A probe is absent if it wasn't tried."""
