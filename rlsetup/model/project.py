"""What a repository's code needs of its environment, and where a plan departs from what the repository says."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

BRIDGES_PACKAGE = "rlsetup-bridges"
Pairs = tuple[tuple[str, str], ...]


class Editable(NamedTuple):
    """A package of the project's own, which is imported from where it lies."""

    name: str
    version: str
    folder: str
    """Relative to the project's root."""
    commands: tuple[str, ...] = ()
    """As `name = module:function`."""


@dataclass(frozen=True)
class ProjectSpec:
    root: str = ""
    """Relative to an environment that lies inside it, so that a lock serves any clone."""
    torch: str = ""
    """The releases that the code was written for. The planner takes the nearest that runs."""
    constraints: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()
    indexes: Pairs = ()
    """pip's option and its value."""
    editables: tuple[Editable, ...] = ()
    bridges: tuple[str, ...] = ()
    renumbered: Pairs = ()
    """A task's id in the code, and its id in the installed library."""
    notices: Pairs = ()
    """A module, and what its import says on stderr."""
    imports: tuple[str, ...] = ()
    """Those of the script to start with. They must load."""
    tasks: tuple[str, ...] = ()
    other_imports: tuple[str, ...] = ()
    other_tasks: tuple[str, ...] = ()
    library: str = ""
    """`gym` or `gymnasium`."""
    step_values: int = 0
    """How many the code takes from `step`, if it shows."""
    obstacles: tuple[str, ...] = ()
    """The packages that that script needs and can't have here."""
    start: tuple[str, ...] = ()
    """The folder to start in, then Python's arguments."""

    @property
    def generated(self) -> set[str]:
        """The packages that rlsetup writes itself. No package source is ever asked for them."""
        return {editable.name for editable in self.editables} | (
            {BRIDGES_PACKAGE} if self.bridges or self.notices else set()
        )

    def to_table(self) -> dict[str, object]:
        return {name.replace("_", "-"): value for name, value in vars(self).items() if value}

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> ProjectSpec:
        """A lock comes from outside, so every value is checked. Raises TypeError or ValueError."""
        given = ((one, table.get(one.name.replace("_", "-"), one.default)) for one in fields(cls))
        return cls(**{one.name: _READERS.get(one.name, _READERS.get(str(one.type)))(value) for one, value in given})  # type: ignore[misc]


def _editable(name: str, version: str, folder: str, commands: Any) -> Editable:
    return Editable(canonicalize_name(name, validate=True), str(Version(version)), str(folder), (*map(str, commands),))


def _requirements(lines: Any) -> tuple[str, ...]:
    return tuple(str(Requirement(line)) for line in lines)


_READERS: dict[str, Any] = {
    "torch": lambda text: str(SpecifierSet(text)),
    "constraints": _requirements,
    "overrides": _requirements,
    "editables": lambda rows: tuple(_editable(*row) for row in rows),
    "str": str,
    "int": int,
    "tuple[str, ...]": lambda words: tuple(map(str, words)),
    "Pairs": lambda rows: tuple((str(first), str(second)) for first, second in rows),
}


@dataclass(frozen=True)
class Substitution:
    wanted: str
    used: str | None
    """None for what is left out."""
    reason: str
    changes_results: bool = False


@dataclass(frozen=True)
class Unresolved:
    name: str
    reason: str


@dataclass(frozen=True)
class Account:
    """What was read to make a plan, and every departure from it."""

    sources: tuple[str, ...] = ()
    substitutions: tuple[Substitution, ...] = ()
    unresolved: tuple[Unresolved, ...] = ()

    def to_json(self) -> dict[str, object]:
        return {
            "sources": list(self.sources),
            "substitutions": [vars(one) for one in self.substitutions],
            "unresolved": [vars(one) for one in self.unresolved],
        }
