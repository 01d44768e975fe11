"""Compare packages with their RECORD, to find what antivirus software or an interrupted install has damaged."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from rlsetup.components.mujoco.releases import PARTS_OF_MUJOCO_4
from rlsetup.environment import packages
from rlsetup.environment.interpreter import Target
from rlsetup.environment.packages import Distribution, RecordedFile, is_library, may_be_edited
from rlsetup.model.findings import Finding
from rlsetup.model.remedies import Reinstall, Require
from rlsetup.system.language import N_, _

Harm = Literal["missing", "truncated", "changed"]

MUJOCO_PARTS = ("mujoco", *PARTS_OF_MUJOCO_4)

_FILES_SHOWN = 5
_HARMS: dict[Harm, str] = {"missing": N_("not found"), "truncated": N_("cut short"), "changed": N_("changed")}
_LIBRARY_IDS: dict[Harm, str] = {
    "missing": "dll-missing",
    "truncated": "dll-wrong-arch",
    "changed": "dll-wrong-version",
}


@dataclass(frozen=True)
class Damage:
    package: str
    path: Path
    harm: Harm


class Records:
    """What the target's packages say that they installed."""

    def __init__(self, target: Target) -> None:
        self.installed = packages.installed(target)

    @functools.cached_property
    def _entries(self) -> list[tuple[Distribution, RecordedFile]]:
        return [(package, file) for package in self.installed.values() for file in package.files()]

    def named(self, name: str) -> list[tuple[Distribution, RecordedFile]]:
        """The recorded files of this name, in whichever folder."""
        return [(package, file) for package, file in self._entries if file.path.name.lower() == name.lower()]

    def owner(self, path: Path) -> Distribution | None:
        return next((package for package, file in self.named(path.name) if _same(file.path, path)), None)

    def damage_to(self, path: Path) -> Damage | None:
        claims = [(package, file) for package, file in self.named(path.name) if _same(file.path, path)]
        return next(iter(_damaged(claims)), None)

    def lost(self, name: str) -> Damage | None:
        """A file of this name that was installed and is gone."""
        gone = (entry for entry in self.named(name) if not os.path.lexists(entry[1].path))
        return next((Damage(package.name, file.path, "missing") for package, file in gone), None)

    def is_stray(self, path: Path) -> bool:
        """Whether a file that no package installed lies in a package's own folder."""
        neighbours = (package for package, file in self._entries if file.path.parent == path.parent)
        in_a_package = any(package.site in path.parent.parents for package in neighbours)
        return in_a_package and self.owner(path) is None

    def below(self, module: str) -> list[tuple[Distribution, RecordedFile]]:
        """The recorded files of a top-level module, with the libraries that its wheel keeps beside it."""
        tops = {module, f"{module}.py", f"{module}.libs"}
        depth = {package.name: len(package.site.parts) for package in self.installed.values()}
        return [
            (package, file)
            for package, file in self._entries
            if tops.intersection(file.path.parts[depth[package.name] :][:1]) and package.site in file.path.parents
        ]

    def damage_below(self, modules: Iterable[str], error: str = "") -> list[Damage]:
        """The likeliest causes of `error` in these top-level modules. Most edits are harmless, so they come last."""
        edits: list[Damage] = []
        for module in modules:
            damage = _damaged(self.below(module))
            if accidents := [one for one in damage if not may_be_edited(one.path)]:
                return accidents
            edits += damage
        innermost = max(edits, key=lambda edit: error.rfind(str(edit.path)), default=None)
        return [innermost] if innermost and str(innermost.path) in error else edits


def lost_libraries(installed: Iterable[Distribution]) -> list[Damage]:
    """Libraries that are gone although nothing has asked for them yet. Quick enough for a healthy environment."""
    return [
        Damage(package.name, file.path, "missing")
        for package in installed
        if package.installer() != "conda"
        for file in package.files()
        if is_library(file.path) and not os.path.lexists(file.path)
    ]


def judge(area: str, module: str, damage: Sequence[Damage]) -> Finding | None:
    """What these damaged files mean for the import of `module`."""
    if not damage:
        return None
    worst = min(damage, key=lambda one: not is_library(one.path))
    owners = tuple(dict.fromkeys(one.package for one in (worst, *damage)))
    evidence = tuple(f"{one.path}: {_(_HARMS[one.harm])}" for one in dict.fromkeys((worst, *damage)))[:_FILES_SHOWN]
    if len(damage) > _FILES_SHOWN:
        evidence += (_("{count} files are damaged in all.").format(count=len(damage)),)
    if is_library(worst.path):
        id, summary = _LIBRARY_IDS[worst.harm], f"{module} -> {worst.path.name}: {_(_HARMS[worst.harm])}"
    else:
        words = _("{package} is damaged: {file} is {harm}")
        id = "package-damaged"
        summary = words.format(package=worst.package, file=worst.path.name, harm=_(_HARMS[worst.harm]))
    remedy = Reinstall(owners, revert=tuple(one.path for one in damage if may_be_edited(one.path)))
    return Finding(id, area, "fail", summary, evidence, reinstall_advice(owners), remedy=remedy)


def judge_mujoco_parts(area: str, versions: Mapping[str, str], damage: Sequence[Damage]) -> Finding | None:
    """MuJoCo 4 is three packages in one folder, and pip mangles them on the way from version 3 or back to it."""
    parts = {name: versions[name] for name in MUJOCO_PARTS if name in versions}
    if "mujoco" not in parts or len(parts) == 1:
        return None
    listed = (", ".join(f"{name} {version}" for name, version in parts.items()),)
    advice = _("Reinstall all parts of MuJoCo at one version.")
    if len(set(parts.values())) > 1:
        summary = _("The parts of MuJoCo have different versions")
        remedy = Require((f"mujoco=={parts['mujoco']}",), remove=tuple(parts))
        return Finding("mujoco-upgrade-broken", area, "fail", summary, listed, advice, remedy=remedy)
    lost = [one.path for one in damage if one.package in parts and one.harm == "missing"]
    # pip takes every file that version 3 had, code and libraries alike; antivirus software takes single libraries.
    if not (any(map(is_library, lost)) and any(path.suffix == ".py" for path in lost)):
        return None
    summary = _("Removing MuJoCo 3 took {count} files of mujoco-core with it").format(count=len(lost))
    evidence = (*listed, *(f"{path}: {_(_HARMS['missing'])}" for path in lost[:_FILES_SHOWN]))
    return Finding("mujoco-upgrade-broken", area, "fail", summary, evidence, advice, remedy=Reinstall(tuple(parts)))


def reinstall_advice(owners: Sequence[str]) -> str:
    return _(
        "Reinstall {packages}. If it happens again, look in your antivirus software's quarantine and exclude this"
        " environment."
    ).format(packages=", ".join(owners))


def _damaged(entries: Iterable[tuple[Distribution, RecordedFile]]) -> list[Damage]:
    found = ((package, file, _harm(package, file)) for package, file in entries)
    return [Damage(package.name, file.path, harm) for package, file, harm in found if harm]


def _harm(package: Distribution, file: RecordedFile) -> Harm | None:
    if file.path.suffix == ".pyc":
        return None
    try:
        size = file.path.stat().st_size
        if size != (size if file.size is None else file.size) or file.is_changed():
            # conda rewrites files after their RECORD is made.
            return None if package.installer() == "conda" else "truncated" if size < (file.size or 0) else "changed"
    except (FileNotFoundError, NotADirectoryError):
        return "missing"
    except (OSError, ValueError):
        pass  # A line that names no readable file says nothing about the package.
    return None


def _same(one: Path, other: Path) -> bool:
    return os.path.normcase(os.path.realpath(one)) == os.path.normcase(os.path.realpath(other))
