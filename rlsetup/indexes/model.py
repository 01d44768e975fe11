"""Wheels, wherever they are, and the settings that say where."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from packaging.requirements import Requirement


class Setting(str):
    """A value that knows the variable, file or option that it came from."""

    origin: str

    def __new__(cls, value: str, origin: str | Path) -> Setting:
        setting = super().__new__(cls, value)
        setting.origin = str(origin)
        return setting


@dataclass(frozen=True)
class Wheel:
    """A file that a source offers. `url` holds no login but may hold a token, and is a `file:` URL for a local one."""

    name: str
    version: str
    filename: str
    url: str
    sha256: str | None = None
    size: int | None = None
    allowed_hashes: frozenset[str] = frozenset()
    """The SHA-256s that the user's constraints accept; empty if they name none."""
    is_direct: bool = False
    """A source archive or a `git+` address that a requirement names itself. Its file name tells no version."""


@dataclass(frozen=True)
class Release:
    """One that uv isn't to look at itself, since it has no wheel or is on no index."""

    file: Wheel
    requires: tuple[Requirement, ...] = ()
    is_compiled: bool = False
    modules: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Fetched:
    """A wheel on this computer, complete and checked. Its `wheel.sha256` and `wheel.size` are filled in."""

    wheel: Wheel
    path: Path


@dataclass(frozen=True)
class Index:
    """Somewhere to look for wheels: an index with a page for each project, or one `flat` page or folder with all."""

    url: str
    flat: bool = False
    explicit: bool = False
    """Asked only for the packages that are tied to it."""
    ranked: bool = False
    """Hides the ranked indexes after it for the projects that it has, as uv's indexes do."""
    ignored_statuses: tuple[int, ...] = ()
    """uv's `ignore-error-codes`."""


@dataclass(frozen=True)
class Progress:
    """How far one file has come. `total` is None while its size is unknown."""

    wheel: Wheel
    stage: Literal["downloading", "retrying", "checking", "done"]
    received: int = 0
    total: int | None = None
