"""Whose a file is. Only its content tells: a date proves nothing, since copies and moves keep theirs."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from rlsetup.environment import packages
from rlsetup.system import state


def project_of(path: Path) -> str | None:
    """The package whose metadata folder this is, if it is one."""
    return canonicalize_name(path.name.partition("-")[0]) if path.suffix in (".dist-info", ".egg-info") else None


def digest_of(content: bytes) -> str:
    return f"sha256={hashlib.sha256(content).hexdigest()}"


def digest_at(path: Path) -> str:
    return f"link={path.readlink()}" if path.is_symlink() else digest_of(path.read_bytes())


class Ledger:
    """For each path, the contents that a package or rlsetup has put there. Any other content is the user's work."""

    def __init__(self) -> None:
        self._digests: dict[Path, set[str]] = defaultdict(set)

    def __contains__(self, path: Path) -> bool:
        return path in self._digests

    def add(self, path: Path, digest: str) -> None:
        self._digests[path].add(digest)

    def add_metadata(self, path: Path, now_at: Path) -> None:
        """Enter the files that the .dist-info or conda record from `path` lists. Anything else is passed over."""
        if path.parent.name == "conda-meta":
            for file, digest in _conda_files(now_at):
                self.add(path.parents[1] / file, digest)
        elif path.suffix == ".dist-info":
            for recorded in packages.read_record(now_at, path.parent):
                self.add(recorded.path, recorded.digest)

    def accounts_for(self, path: Path, now_at: Path | None = None) -> bool:
        """Whether the file from `path` can be had again, so that deleting it loses nothing."""
        file, digests = now_at or path, self._digests.get(path, ())
        if packages.is_disposable(path):
            return True
        try:
            if file.is_symlink():
                return not {"", digest_at(file)}.isdisjoint(digests)
            return any(packages.has_digest(file, digest) for digest in digests if not digest.startswith("link="))
        except OSError:
            return False


@dataclass(frozen=True)
class LaterPackages:
    """What other tools have installed since a change. Taking the change back leaves these alone."""

    names: frozenset[str]
    files: frozenset[Path]

    @classmethod
    def beyond(cls, known: Mapping[Path, Collection[str]]) -> LaterPackages:
        """`known` has, for each site-packages, the .dist-info folders that the change found or made."""
        later = [package for package in packages.distributions(known) if package.folder.name not in known[package.site]]
        files = frozenset(file.path for package in later for file in package.files())
        return cls(frozenset(package.name for package in later), files)

    def supersede(self, path: Path) -> bool:
        """Whether bringing this path back would overwrite a later version of its package."""
        return project_of(path) in self.names or path in self.files or path / "__init__.py" in self.files


def _conda_files(record_path: Path) -> Iterator[tuple[str, str]]:
    """conda has its own hashes, since it rewrites files after their RECORD is made."""
    record = state.load(record_path)
    entries = (record.get("paths_data") or {}).get("paths") or ()
    hashes = {entry.get("_path"): entry.get("sha256_in_prefix") for entry in entries}
    for file in record.get("files") or ():
        yield file.replace("\\", "/"), f"sha256={hashes[file]}" if hashes.get(file) else ""
