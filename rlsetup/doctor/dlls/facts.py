"""Gather all that bears on a failed import on Windows."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from rlsetup.doctor.dlls import images, search, symptoms
from rlsetup.doctor.dlls.search import SearchOrder
from rlsetup.doctor.dlls.symptoms import ImportFailure
from rlsetup.doctor.dlls.walk import Link, Walker
from rlsetup.doctor.integrity import Damage, Records
from rlsetup.environment.interpreter import Target
from rlsetup.system import registry

RUNTIME_NEEDED = (14, 40)
"""Code built by Visual Studio 17.10 or later crashes in an older msvcp140.dll: pytorch/pytorch#169429."""

_RUNTIME = re.compile(r"(msvcp|vcruntime|concrt|vcomp)140(_\w+)?\.dll", re.IGNORECASE)
_SMART_APP_CONTROL = (r"SYSTEM\CurrentControlSet\Control\CI\Policy", "VerifiedAndReputablePolicyState")


@dataclass(frozen=True)
class Suspect:
    """A link that may be at fault, and where its two ends come from."""

    link: Link
    owner: str | None = None
    importer_owner: str | None = None
    damage: Damage | None = None
    """How the library, or else its importer, differs from what was installed."""
    stray: Path | None = None
    """The library, or else its importer, if it lies in a package of this environment that didn't bring it."""
    outside: bool = False
    """The library is not part of this environment."""
    in_system: bool = False
    substitute: Path | None = None
    """Another copy whose architecture and exports fit."""
    unfit: tuple[Link, ...] = ()
    """The other copies, which don't."""
    version: tuple[int, int] | None = None
    """Known only for the Visual C++ runtime."""


@dataclass(frozen=True)
class Facts:
    failure: ImportFailure
    arch: str
    code: int | None = None
    library: Path | None = None
    """What was being loaded, if that is known."""
    library_is_stray: bool = False
    suspects: tuple[Suspect, ...] = ()
    searched: tuple[Path, ...] = ()
    free_memory: int = 0
    smart_app_control: bool = False


def is_runtime(name: str) -> bool:
    return bool(_RUNTIME.fullmatch(name))


def gather(target: Target, failure: ImportFailure, records: Records) -> Facts:
    library = symptoms.library_being_loaded(failure)
    own = _own_libraries(failure, records)
    # Where the probe saw no folders being added, the package's own are the best guess.
    added = failure.dll_folders or ([] if library else list(dict.fromkeys(path.parent for path in own)))
    order = search.order_of(target, added, failure.loaded, uses_path=symptoms.searched_path(failure))
    if library and not library.is_absolute():
        library = order.find(library.name, target.base_prefix) or library
    walker = Walker(order)
    links = walker.walk([library] if library else own)
    return Facts(
        failure,
        target.arch,
        symptoms.error_code(failure),
        library,
        library is not None and library.is_relative_to(target.prefix) and records.is_stray(library),
        tuple(_suspect(link, target, records, walker, order) for link in _doubtful(links)),
        order.folders(library.parent) if library else (),
        psutil.virtual_memory().available,
        _smart_app_control_is_on(),
    )


def _own_libraries(failure: ImportFailure, records: Records) -> list[Path]:
    """For want of a named library: those that the probe saw, then all of the innermost package that has any."""
    seen = [path for path in (failure.extension, *map(Path, failure.ctypes_libraries)) if path and path.is_absolute()]
    for module in symptoms.modules_involved(failure):
        recorded = [file.path for _package, file in records.below(module) if file.path.suffix in (".pyd", ".dll")]
        if recorded:
            seen += sorted(recorded, key=lambda path: (path.suffix != ".pyd", len(path.parts)))
            break
    return list(dict.fromkeys(filter(Path.is_file, seen)))


def _doubtful(links: Sequence[Link]) -> Iterator[Link]:
    """Each library that has a flaw or is the C++ runtime, once, wanting all that any importer wants of it."""
    by_name: dict[tuple[str, bool], list[Link]] = {}
    for link in links:
        by_name.setdefault((link.name.lower(), link.delayed), []).append(link)
    for (name, _delayed), same in by_name.items():
        flawed = [link for link in same if link.flaw]
        if flawed or name == "msvcp140.dll":
            wanted = tuple(dict.fromkeys(symbol for link in same for symbol in link.wanted))
            yield replace((flawed or same)[0], wanted=wanted)


def _suspect(link: Link, target: Target, records: Records, walker: Walker, order: SearchOrder) -> Suspect:
    ends = [path for path in (link.path, link.importer) if path]
    owner, importer_owner = (path and records.owner(path) for path in (link.path, link.importer))
    damage = [records.lost(link.name) if link.path is None else None, *map(records.damage_to, ends)]
    others = [walker.inspect(link, path) for path in _other_copies(link, target, records, order)]
    fitting = [other.path for other in others if other.path and not other.flaw and _is_recent(other.path)]
    return Suspect(
        link,
        owner=owner.name if owner else None,
        importer_owner=importer_owner.name if importer_owner else None,
        damage=next(filter(None, damage), None),
        stray=next((path for path in ends if path.is_relative_to(target.prefix) and records.is_stray(path)), None),
        outside=bool(link.path and not link.path.is_relative_to(target.prefix)),
        in_system=bool(link.path and link.path.parent in order.system),
        substitute=next(iter(fitting), None),
        unfit=tuple(other for other in others if other.flaw),
        version=images.version(link.path) if link.path and is_runtime(link.name) else None,
    )


def _other_copies(link: Link, target: Target, records: Records, order: SearchOrder) -> list[Path]:
    """Where a library may already be although the loader doesn't take it from there."""
    folders = [
        *order.added,
        *sorted(Path.home().glob(".mujoco/*/bin"), reverse=True),
        *(prefix / "Library" / "bin" for prefix in (target.prefix, target.base_prefix)),
        *order.system,
        *(file.path.parent for _package, file in records.named(link.name)),
        *(folder for folder in order.path if folder.is_absolute()),
    ]
    return [path for path in search.copies(link.name, dict.fromkeys(folders)) if path != link.path]


def _is_recent(library: Path) -> bool:
    return not is_runtime(library.name) or (images.version(library) or (0, 0)) >= RUNTIME_NEEDED


def _smart_app_control_is_on() -> bool:
    key, name = _SMART_APP_CONTROL
    return registry.values(key).get(name) == "1"
