"""Requirements as a project declares them, each with where it stands."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from rlsetup.environment import needs
from rlsetup.model.project import Unresolved
from rlsetup.system import redaction
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

MOST_LINES = 5000


class Role(Enum):
    REQUIRED = auto()
    CONDA = auto()
    """Required, under a name that may mean something else on a package index."""
    OPTIONAL = auto()
    """Of an extra or a README: installed only if the code needs it."""
    LIMIT = auto()
    """A constraint, or the Python."""
    LOCKED = auto()


@dataclass(frozen=True)
class Line:
    requirement: Requirement
    written: str
    file: Path
    role: Role
    hashes: frozenset[str] = frozenset()

    @cached_property
    def name(self) -> str:
        return needs.project(self.requirement)


@dataclass
class Package:
    """A folder of the project's that is a package. Its manifests add what they tell."""

    name: str = ""
    version: str = "0"
    commands: tuple[str, ...] = ()
    is_compiled: bool = False


@dataclass
class Declarations:
    strict: bool = False
    """The user has named the file. So a bad line is an error, and `${NAME}` is theirs to expand."""
    lines: list[Line] = field(default_factory=list)
    files: dict[Path, None] = field(default_factory=dict)
    indexes: dict[tuple[str, str], None] = field(default_factory=dict)
    packages: dict[Path, Package] = field(default_factory=dict)
    unread: list[Unresolved] = field(default_factory=list)

    def add(self, text: str, file: Path, role: Role, written: str = "", hashes: frozenset[str] = frozenset()) -> None:
        if len(self.lines) >= MOST_LINES:
            raise BadInput(
                _("{path} brings the requirements beyond the limit of {limit}.").format(path=file, limit=MOST_LINES)
            )
        try:
            self.lines.append(Line(Requirement(text), shown(written or text), file, role, hashes))
            self.files[file] = None
        except InvalidRequirement:
            if role in (Role.REQUIRED, Role.CONDA) or self.strict:
                self.refuse(written or text, file)

    def refuse(self, line: str, file: Path) -> None:
        reason = _("{path} has this line, which is no requirement that rlsetup can read.")
        if self.strict:
            raise BadInput(reason.format(path=file), shown(line))
        self.unread.append(Unresolved(shown(line), reason.format(path=file.name)))


def shown(line: str) -> str:
    return redaction.without_credentials(" ".join(line.split()))[:200]
