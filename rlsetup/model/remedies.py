"""The repairs that a finding can ask for, as data. The workflows carry them out."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Replan:
    """Have the installer choose a stack that fits, keeping what works except the packages in `replace`."""

    replace: tuple[str, ...]


@dataclass(frozen=True)
class Reinstall:
    """Put back the same versions from their wheels. Edited files are carried over, except those in `revert`."""

    packages: tuple[str, ...]
    revert: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Require:
    """Install what meets these requirements, such as `numpy<2`, and remove the packages in `remove`."""

    requirements: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()
    otherwise: Require | None = None
    """The next best, for `run` to take if the package sources or the other packages don't allow this."""


@dataclass(frozen=True)
class AddDllFolder:
    folder: Path


@dataclass(frozen=True)
class Preload:
    """Load this copy of a DLL before the stack does, so that it wins over an unfit one of the same name."""

    library: Path


@dataclass(frozen=True)
class SetVariable:
    """Set a variable whenever the environment's Python starts, or remove it if `value` is None."""

    name: str
    value: str | None


@dataclass(frozen=True)
class SetAside:
    """Move files inside the environment out of the way."""

    paths: tuple[Path, ...]


@dataclass(frozen=True)
class EscapePathFiles:
    """Rewrite these .pth files in ASCII, with the same meaning."""

    paths: tuple[Path, ...]


@dataclass(frozen=True)
class SoftwareOpenGL:
    """Give the environment Mesa's software renderer."""


@dataclass(frozen=True)
class Unhook:
    """Take these folders and libraries out of the start-up hook."""

    paths: tuple[Path, ...]


@dataclass(frozen=True)
class Rebase:
    """Give a venv the interpreter `base`, or, without one, a Python of this series that uv fetches."""

    series: str
    base: Path | None


@dataclass(frozen=True)
class Relocate:
    """Write a venv's present path into these files."""

    paths: tuple[Path, ...]


Remedy = (
    Replan
    | Reinstall
    | Require
    | AddDllFolder
    | Preload
    | SetVariable
    | SetAside
    | EscapePathFiles
    | SoftwareOpenGL
    | Unhook
    | Rebase
    | Relocate
)
