"""The ways in: explain a failed import, check an extension that loaded, or look for libraries that are gone."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from rlsetup.components import registry
from rlsetup.doctor import integrity
from rlsetup.doctor.dlls import facts, linux, openmp, search, symptoms, verdicts
from rlsetup.doctor.dlls.symptoms import ImportFailure
from rlsetup.doctor.dlls.walk import Link, Walker
from rlsetup.doctor.integrity import Records
from rlsetup.environment import packages
from rlsetup.environment.interpreter import Target
from rlsetup.model.findings import Finding


def diagnose(target: Target, failure: ImportFailure) -> Finding | None:
    """The library or damaged file behind any failure or crash of a probe; None if neither is to blame."""
    finding = _cause(target, failure, Records(target))
    # Training works without rendering.
    return replace(finding, status="warn") if finding and failure.area == "rendering" else finding


def unresolved_imports(target: Target, extension: Path, folders: Iterable[Path] = ()) -> list[Link]:
    """What a Windows extension wants from the libraries in `folders` and doesn't get, going by the tables alone.

    Wine loads such an extension, and fails only when the symbol is called. Windows refuses it with error 127.
    """
    folders = tuple(folders)
    walker = Walker(search.order_of(target, folders))
    root = walker.inspect(Link((extension.name,)), extension)
    needs = [] if root.flaw else walker.needs(root, extension.parent)
    return [link for link in needs if link.lacking and link.path and link.path.parent in folders]


def lost_libraries(target: Target) -> list[Finding]:
    """Warnings of libraries that are gone from the stack, since no probe loads every one of them."""
    stack = [package for name, package in packages.installed(target).items() if name in registry.OWNERS]
    lost = ((package.name, integrity.lost_libraries([package])) for package in stack)
    findings = (integrity.judge(registry.OWNERS[name].name, name, damage) for name, damage in lost)
    return [replace(finding, status="warn") for finding in findings if finding]


def _cause(target: Target, failure: ImportFailure, records: Records) -> Finding | None:
    if openmp.clashed(failure):
        from_conda = [name for name, package in records.installed.items() if package.installer() == "conda"]
        return openmp.judge(failure, openmp.gather(target, failure, records), from_conda)
    modules = symptoms.modules_involved(failure)
    if "mujoco" in modules:
        versions = {name: package.version for name, package in records.installed.items()}
        if mangled := integrity.judge_mujoco_parts(failure.area, versions, records.damage_below(["mujoco"])):
            return mangled
    return _on_windows(target, failure, records) if target.os == "windows" else _on_linux(failure, records)


def _on_windows(target: Target, failure: ImportFailure, records: Records) -> Finding | None:
    if not symptoms.involves_loader(failure):
        return _damaged(failure, records)
    gathered = facts.gather(target, failure, records)
    return verdicts.judge(gathered) or _damaged(failure, records) or verdicts.judge_sound_files(gathered)


def _on_linux(failure: ImportFailure, records: Records) -> Finding | None:
    complaint = linux.gather(failure, records)
    if complaint is None:
        return _damaged(failure, records)
    # The loader names the library that wants a symbol, and the one that should have it may be the damaged one.
    elsewhere = _damaged(failure, records) if complaint.id == "dll-wrong-version" and not complaint.damage else None
    return elsewhere or linux.judge(failure, complaint)


def _damaged(failure: ImportFailure, records: Records) -> Finding | None:
    """Asked only when nothing quicker explains a failure, since it reads whole packages, and torch can be 5 GB."""
    damage = records.damage_below(symptoms.modules_involved(failure), failure.traceback + failure.message)
    return integrity.judge(failure.area, failure.module, damage)
