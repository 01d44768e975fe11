"""Whether a venv has been moved, renamed or copied, and what its files should hold instead. It writes none of them."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from rlsetup.environment import packages
from rlsetup.environment.interpreter import Target
from rlsetup.environment.relocation import activation, editables, launchers

_LARGEST_LAUNCHER = 2_000_000


@dataclass(frozen=True)
class Move:
    former: tuple[Path, ...]
    """Where the venv has been."""
    files: tuple[Path, ...]
    """Those that still lead there."""


def detect(target: Target) -> Move | None:
    if target.kind != "venv":
        return None
    activated, launched = {}, {}
    for path, content in _scripts(target):
        if (root := activation.root_in(path.name, content)) and not _same(root, target.prefix):
            activated[path] = root
        elif (python := launchers.python_in(content)) and not _same(python.parent.parent, target.prefix):
            launched[path] = python.parent.parent
    # A script of the user's own may run another Python on purpose.
    installed = _recorded(target) if launched else set()
    stale = activated | {path: old for path, old in launched.items() if path in installed or old in activated.values()}
    former = tuple(dict.fromkeys(stale.values()))
    return Move(former, (*stale, *editables.rewritten(target, former))) if stale else None


def rewritten(target: Target) -> dict[Path, bytes]:
    """The new content of each file that has to change."""
    if not (move := detect(target)):
        return {}
    files = editables.rewritten(target, move.former)
    for path, content in _scripts(target):
        if path in move.files and activation.root_in(path.name, content):
            files[path] = activation.pointed_at(target.prefix, path.name, content)
        elif path in move.files:
            files[path] = launchers.pointed_at(target.scripts, content)
    return files | dict(_records(target, files))


def _scripts(target: Target) -> Iterator[tuple[Path, bytes]]:
    for path in sorted(target.scripts.glob("*")):
        with contextlib.suppress(OSError):
            if path.is_file() and not path.is_symlink() and path.stat().st_size < _LARGEST_LAUNCHER:
                yield path, path.read_bytes()


def _same(one: Path, other: Path) -> bool:
    """A link or a mapped drive gives one folder two names."""
    with contextlib.suppress(OSError, ValueError):
        return os.path.samefile(one, other)  # noqa: PTH121
    return False


def _recorded(target: Target) -> set[Path]:
    return {file.path for package in packages.distributions([target.site_packages]) for file in package.files()}


def _records(target: Target, files: Mapping[Path, bytes]) -> Iterator[tuple[Path, bytes]]:
    """With the new hashes, or the rewritten files would pass for the user's edits. Real edits still do."""
    entries = {_record_entry(path.read_bytes()): _record_entry(content) for path, content in files.items()}
    for record in target.site_packages.glob("*.dist-info/RECORD"):
        before = after = record.read_bytes()
        for old, new in entries.items():
            after = after.replace(old, new)
        if after != before:
            yield record, after


def _record_entry(content: bytes) -> bytes:
    return b"sha256=%s,%d" % (base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"="), len(content))
