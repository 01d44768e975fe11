"""A project as it has been read. It is the same on any computer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from rlsetup.projects.code import Import
from rlsetup.projects.declared.model import Declarations


@dataclass(frozen=True)
class Use:
    """What one file, or one command, takes from outside the project."""

    file: Path
    is_core: bool
    """The first script can't start without it."""
    imports: tuple[Import, ...] = ()
    signs: frozenset[str] = frozenset()
    tasks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Project:
    root: Path
    folder: Path
    """Where its environment goes."""
    declarations: Declarations
    search_path: Sequence[Path] = ()
    """Its folders that must be importable from anywhere."""
    uses: Sequence[Use] = ()
    script: Path | None = None
    """The first script: the one to start with. None for a list of requirements alone."""
    start: Sequence[str] = ()
    """The folder to be in, then Python's arguments."""
    committed: str | None = None
    scripts_read: tuple[int, int] = (0, 0)
    """How many, of how many."""
    subprojects: Sequence[Path] = ()
    """Folders with requirements of their own, which are left out."""
    is_collection: bool = False
    """A folder was asked for, whose other scripts may each need an extra."""

    @property
    def own_packages(self) -> set[str]:
        return {canonicalize_name(package.name) for package in self.declarations.packages.values() if package.name}

    def name(self, path: Path) -> str:
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()
