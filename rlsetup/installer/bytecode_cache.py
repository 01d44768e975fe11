"""Bytecode from earlier installs, filed by the hash of its source: each project's environment has the same torch."""

from __future__ import annotations

import contextlib
import hashlib
import struct
import zipfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from filelock import FileLock

from rlsetup.environment.interpreter import Target
from rlsetup.indexes import records

# A .pyc begins with Python's magic number, flags, and its source's time and size (PEP 552).
_TIME_OF_THE_SOURCE = slice(8, 12)
_UNUSABLE = (KeyError, *records.UNREADABLE)


class BytecodeCache:
    """A failure is no matter: what it can't give is compiled."""

    def __init__(self, folder: Path, target: Target) -> None:
        self._path = folder / f"bytecode-{target.version}.zip"
        self._suffix = f".cpython-{target.series.replace('.', '')}.pyc"

    def restore(self, modules: Collection[Path]) -> set[Path]:
        """Returns those that now have their bytecode."""
        restored = set()
        with contextlib.suppress(*_UNUSABLE), self._opened() as archive:
            for folder in {self._compiled(module).parent for module in modules}:
                folder.mkdir(exist_ok=True)
            for module in modules:
                with contextlib.suppress(*_UNUSABLE):
                    code = bytearray(archive.read(_digest(module)))
                    code[_TIME_OF_THE_SOURCE] = struct.pack("<I", int(module.stat().st_mtime) % 2**32)
                    _write_or_remove(self._compiled(module), code)
                    restored.add(module)
        return restored

    def keep(self, modules: Iterable[Path]) -> None:
        with contextlib.suppress(*_UNUSABLE), self._opened() as archive:
            there = set(archive.namelist())
            for digest, compiled in {_digest(module): self._compiled(module) for module in modules}.items():
                if digest not in there and compiled.exists():
                    archive.writestr(digest, compiled.read_bytes())

    @contextlib.contextmanager
    def _opened(self) -> Iterator[zipfile.ZipFile]:
        """One file, since a virus scanner makes thousands slow. If it was cut short, appending begins it anew."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._path.with_suffix(".lock")), zipfile.ZipFile(self._path, "a") as archive:
            yield archive

    def _compiled(self, module: Path) -> Path:
        return module.parent / "__pycache__" / (module.stem + self._suffix)


def _write_or_remove(path: Path, content: bytearray) -> None:
    """Python trusts a .pyc by its header, and fails on one that a full disk has cut short.

    `state.write_whole` would sync and rename each of thousands of files.
    """
    try:
        path.write_bytes(content)
    except OSError:
        path.unlink(missing_ok=True)
        raise


def _digest(module: Path) -> str:
    return hashlib.sha256(module.read_bytes()).hexdigest()
