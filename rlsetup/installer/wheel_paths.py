"""Which paths a package occupies or will occupy, as few as possible, for the journal to clear."""

from __future__ import annotations

import configparser
import csv
import os
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from rlsetup.environment.interpreter import Target


@dataclass(frozen=True)
class Contents:
    """What a wheel will put on disk. Paths are strings, since torch alone has twelve thousand."""

    metadata_folder: str
    files: tuple[str, ...]
    size: int
    digests: tuple[tuple[Path, str], ...]
    """As its RECORD has them."""


def contents_of(wheel: Path, target: Target) -> Contents:
    with zipfile.ZipFile(wheel) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        tops = {member.filename.partition("/")[0] for member in members}
        metadata = next(top for top in sorted(tops) if top.endswith(".dist-info"))
        entry_points = zipfile.Path(archive, f"{metadata}/entry_points.txt")
        scripts = _script_names(entry_points.read_bytes().decode(errors="replace")) if entry_points.exists() else []
        record = zipfile.Path(archive, f"{metadata}/RECORD")
        rows = csv.reader(record.read_bytes().decode(errors="replace").splitlines() if record.exists() else ())
    digests = {row[0]: row[1] for row in rows if len(row) == 3}
    stem = metadata.removesuffix(".dist-info")
    suffix = ".exe" if target.os == "windows" else ""
    files = [
        *_destinations((member.filename for member in members), stem, target),
        *(str(target.scripts / f"{name}{suffix}") for name in scripts),
    ]
    recorded = zip(map(Path, _destinations(digests, stem, target)), digests.values(), strict=True)
    return Contents(metadata, tuple(files), sum(member.file_size for member in members), tuple(recorded))


def occupied(files: Iterable[Path], target: Target) -> list[Path]:
    """Those of these files that exist, with a folder standing for its content where it holds nothing else."""
    owned = {str(file) for file in files}
    site = f"{target.site_packages}{os.sep}"
    tops = {site + file[len(site) :].partition(os.sep)[0] if file.startswith(site) else file for file in owned}
    return [Path(path) for top in sorted(tops) for path in _owned_within(top, owned)]


def needed(files: Iterable[str]) -> list[Path]:
    """For files about to be written: each outermost new folder, and the files that go into existing ones."""
    new_root: dict[str, str | None] = {}

    def outermost_new(folder: str) -> str | None:
        if folder not in new_root:
            parent = os.path.split(folder)[0]
            new_root[folder] = None if os.path.lexists(folder) or parent == folder else outermost_new(parent) or folder
        return new_root[folder]

    return [Path(path) for path in sorted({outermost_new(os.path.split(file)[0]) or file for file in files})]


def _owned_within(path: str, owned: set[str]) -> list[str]:
    try:
        with os.scandir(path) as listing:
            entries = list(listing)
    except OSError:
        return [path] if path in owned and os.path.lexists(path) else []
    if path in owned:
        return [path]
    found = []
    for entry in entries:
        if entry.name == "__pycache__" or entry.path in owned:
            found.append(entry.path)
        elif entry.is_dir(follow_symlinks=False):
            found += _owned_within(entry.path, owned)
    if path.endswith("__pycache__"):
        return found  # That of site-packages itself, which all single-file modules share.
    return [path] if found == [entry.path for entry in entries] else found


def _destinations(members: Iterable[str], name_and_version: str, target: Target) -> Iterator[str]:
    project = name_and_version.partition("-")[0]
    homes = {
        "scripts": target.scripts,
        "data": target.prefix,
        "headers": target.prefix / "include" / "site" / f"python{target.series}" / project,
    }
    for member in members:
        home = target.site_packages
        if member.startswith(f"{name_and_version}.data/") and member.count("/") > 1:
            _data, scheme, member = member.split("/", 2)
            home = homes.get(scheme, home)
        yield os.path.normpath(f"{home}/{member}")


def _script_names(entry_points: str) -> list[str]:
    parser = configparser.RawConfigParser(delimiters=("=",), strict=False)
    parser.optionxform = str  # type: ignore[assignment,method-assign]
    try:
        parser.read_string(entry_points)
    except configparser.Error:
        return []
    return [name for group in ("console_scripts", "gui_scripts") if group in parser for name in parser[group]]
