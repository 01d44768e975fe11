"""What taking a change back would do, in terms of packages."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from rlsetup.environment import host, needs, packages
from rlsetup.environment.packages import Distribution
from rlsetup.journal import Change


@dataclass(frozen=True)
class UndoPreview:
    removed: Mapping[str, str]
    restored: Mapping[str, str]
    left: list[str]
    """Packages that another tool has replaced since."""
    stranded: Mapping[str, list[str]]
    """Packages that stay, each with the requirements that it loses."""
    paths: list[Path]
    """All that is touched."""
    users_files: list[Path]

    @classmethod
    def of(cls, change: Change) -> UndoPreview:
        found, made = change.found_and_made()
        going, coming = _packages_among(made), _packages_among(found)
        removed, restored = ({package.name: package.version for package in group} for group in (going, coming))
        versions: dict[str, str | None] = {**dict.fromkeys(removed), **restored}
        staying = [one for one in packages.distributions(one.site for one in going) if one.name not in versions]
        stranded: dict[str, list[str]] = {}
        # rlsetup's own Python is near enough for the markers, and the target's may not start.
        for package, need in needs.unsatisfied(staying, versions, host.own_python()):
            stranded.setdefault(f"{package.name} {package.version}", []).append(f"{need.name}{need.specifier}")
        paths = sorted({*found, *made})
        return cls(removed, restored, change.replaced_externally(), stranded, paths, change.users_files())

    def to_json(self) -> dict[str, object]:
        changes = {"added": self.restored, "removed": self.removed, "stranded": self.stranded}
        return {"changes": changes, **({"left": self.left} if self.left else {})}


def _packages_among(paths: Iterable[Path]) -> list[Distribution]:
    return list(filter(None, map(packages.distribution_at, paths)))
