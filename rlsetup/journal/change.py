"""One change to an environment: what it touched, and how to take it back."""

from __future__ import annotations

import contextlib
import filecmp
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from rlsetup.environment.packages import distributions
from rlsetup.journal import files, saved
from rlsetup.journal.ownership import LaterPackages, Ledger, digest_at, digest_of, project_of
from rlsetup.system import state
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

Step = dict[str, str | None]
"""Paths that don't contain each other, each with the name under which its earlier content is kept, if it had any."""

FORMAT_VERSION = 2
_RECORD = "record.json"
_DIGESTS = "digests.json"
# Version 1 noted no hashes of the files that rlsetup itself wrote.
_UNHASHED_IN_VERSION_1 = ("pylock.toml", "rlsetup-startup.pth", "cpu-choice.json", "opengl32.dll")


class Change:
    """A folder that holds `record.json`, the hashes of what was written, and everything that was moved aside."""

    def __init__(self, prefix: Path, folder: Path, command: str = "") -> None:
        self.prefix = prefix
        self.folder = folder
        self._record_path = next(folder.glob("undoing-*.json"), folder / _RECORD)
        record = state.load(self._record_path)
        self._version: int = record.get("version", FORMAT_VERSION)
        if self._version not in (1, FORMAT_VERSION):
            message = _("A newer rlsetup changed this environment, and this one can't read its record.")
            raise Problem(message, _("Upgrade rlsetup."), id="newer-format")
        self.command: str = record.get("command", command)
        self.finished: float | None = record.get("finished")
        self.steps: list[Step] = record.get("steps", [])
        self._written: float | None = record.get("settled", self.finished)  # Only version 1 needs it.
        self._packages: dict[str, list[str]] = record.get("packages", {})
        self._users_files_saved: bool = record.get("saved", False)
        if self._record_path.name != _RECORD:
            self.finished = None
            del self.steps[int(self._record_path.stem.partition("-")[2]) :]

    def clear(self, paths: Iterable[Path]) -> None:
        """Record these paths as the change's own, and move aside what is there. None may contain another."""
        self._take({path: self.folder / f"{len(self.steps)}.{number}" for number, path in enumerate(paths)})

    def set_aside(self, paths: Iterable[Path]) -> None:
        """Move files that no package owns to where they outlast the change's record."""
        self._take({path: saved.place_for(path, self.prefix) for path in paths})

    def remove(self, path: Path) -> None:
        """Remove a file that rlsetup wrote."""
        self.expect_files((file, digest_at(file)) for file in files.within(path))
        self.clear([path])

    def write(self, path: Path, content: bytes) -> None:
        """Create a file, or replace one by its successor. Writing what is there already is no change."""
        earlier = [path.read_bytes()] if path.is_file() else []
        if content in earlier:
            return
        self.expect_files((path, digest_of(version)) for version in (*earlier, content))
        new_folders = [folder for folder in path.parents if not files.present(folder)]
        self.clear([new_folders[-1] if new_folders else path])
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    def mark_written(self) -> None:
        """Say that the files just cleared, and those written in their place, are rlsetup's to replace."""
        entries = [(path, file) for path, kept in self._entries(self.steps[-1:]) for file in (path, kept) if file]
        self.expect_files((path, digest_at(file)) for path, file in entries if files.present(file))

    def expect_files(self, digests: Iterable[tuple[Path, str]]) -> None:
        """Note what is about to be written, as a RECORD would. Nothing else is ever deleted in taking it back."""
        known = state.load(self.folder / _DIGESTS).get("files", [])
        state.save(self.folder / _DIGESTS, {"files": known + [(self._relative(path), hash) for path, hash in digests]})

    def expect_packages(self, site: Path, incoming: Iterable[str]) -> None:
        """Note which .dist-info folders this change knows of, so that later installs by others are recognised."""
        known = self._packages.setdefault(self._relative(site), [])
        known.extend({*incoming, *(package.folder.name for package in distributions([site]))} - {*known})

    def finish(self) -> None:
        if not self.steps:
            files.discard(self.folder)
            return
        if any(kept for _path, kept in self._entries()):  # Reading the ledger takes a second.
            self._save_users_files(self._entries(), self._ledger())
        self.finished, self._users_files_saved = time.time(), True
        self._save()

    def reopen(self) -> int:
        """Let more steps follow. Returns how many there are."""
        self.finished, self._users_files_saved = None, False
        return len(self.steps)

    def forget(self) -> None:
        """Give up taking it back, and free the space."""
        self._save_users_files(self._entries(), self._ledger())
        self._discard()

    def roll_back(self) -> None:
        """Put everything back. If this is itself interrupted, running it again completes it."""
        self.roll_back_to(0)

    def roll_back_to(self, kept_steps: int) -> None:
        """Take back all that was done since `steps` had this length. Down to 0, that works on a full disk."""
        ledger, later = self._ledger(), self._later_packages()
        self.finished = None
        while len(self.steps) > kept_steps:
            # Progress goes into the record's name, because a rename needs no space.
            with contextlib.suppress(FileNotFoundError):
                self._record_path = self._record_path.replace(self.folder / f"undoing-{len(self.steps)}.json")
            self._take_back(list(self._entries(self.steps[-1:])), ledger, later)
            self.steps.pop()
        self._save() if self.steps else self._discard()

    def replaced_externally(self) -> list[str]:
        """The packages of this change that another tool has replaced since. Taking it back leaves those as they are."""
        return sorted(self._later_packages().names & {project_of(path) for path, _kept in self._entries()})

    def found_and_made(self) -> tuple[list[Path], list[Path]]:
        """The paths that taking it back would bring back, and those that it would remove."""
        later = self._later_packages()
        first = dict(reversed(list(self._entries())))
        touched = {path: kept for path, kept in reversed(first.items()) if not later.supersede(path)}
        return [path for path, kept in touched.items() if kept], [path for path in touched if files.present(path)]

    def users_files(self) -> list[Path]:
        """The user's own and edited files among those that the change wrote."""
        ledger, later = self._ledger(), self._later_packages()
        there = dict.fromkeys(file for path in self.found_and_made()[1] for file in files.within(path))
        return [file for file in there if file not in later.files and not ledger.accounts_for(file)]

    def _take(self, places: dict[Path, Path]) -> None:
        moves = {path: place for path, place in places.items() if files.present(path)}
        kept = {path: Path(os.path.relpath(place, self.folder)).as_posix() for path, place in moves.items()}
        if places:
            self.steps.append({self._relative(path): kept.get(path) for path in places})
            self._save()
        for path, place in moves.items():
            files.move(path, place)

    def _take_back(self, entries: list[tuple[Path, Path | None]], ledger: Ledger, later: LaterPackages) -> None:
        made = [path for path, kept in entries if kept is None]
        waiting = [(path, kept) for path, kept in entries if kept and files.present(kept)]
        returning = {path: kept for path, kept in waiting if not (later.supersede(path) or self._edited(path, ledger))}
        in_the_way = [file for path, kept in returning.items() for file in files.replaced_by(kept, path)]
        going = [*(file for path in made for file in files.within(path) if file not in later.files), *in_the_way]
        # A file of the user's that is in nobody's way stays where their scripts expect it. Version 1 can't tell
        # those from the files of an unpacking that was cut short.
        claimed = going if self._version == 1 and self._written is None else [*made, *in_the_way]
        self._clear_away(going, set(claimed), ledger)
        for path in made:
            files.prune(path)
        for path, kept in returning.items():
            files.move(kept, path)
        self._save_users_files([entry for entry in waiting if entry[0] not in returning], ledger)

    def _clear_away(self, going: list[Path], claimed: set[Path], ledger: Ledger) -> None:
        """Deleting comes first, to make room. Metadata goes last, so that a second try still knows the rest."""
        metadata = {file for file in going if project_of(file.parent)}
        users = []
        for file in (file for file in going if file not in metadata):
            if ledger.accounts_for(file):
                files.delete(file, self.folder / "trash")
            elif file in claimed or file in ledger:
                users.append(file)
        for file in users:
            files.move(file, saved.place_for(file, self.prefix))
        for file in metadata:
            files.delete(file, self.folder / "trash")

    def _edited(self, path: Path, ledger: Ledger) -> bool:
        """Whether this is a project's own file, such as pyproject.toml, that the user has worked on since."""
        if path.is_relative_to(self.prefix) or not path.is_file() or ledger.accounts_for(path):
            return False
        return path in ledger or path.stat().st_mtime > (self._written or 0)

    def _save_users_files(self, entries: Iterable[tuple[Path, Path | None]], ledger: Ledger) -> None:
        """Copy the user's work out of what was moved aside, which is deleted one day."""
        for path, kept in () if self._users_files_saved else entries:
            for file in files.within(kept) if kept and kept.parent == self.folder else ():
                home = path / file.relative_to(kept or file)
                if not (ledger.accounts_for(home, file) or _same_content(home, file)):
                    files.copy(file, saved.place_for(home, self.prefix))

    def _ledger(self) -> Ledger:
        ledger = Ledger()
        for name, digest in state.load(self.folder / _DIGESTS).get("files", []):
            ledger.add(self._absolute(name), digest)
        for package in distributions(map(self._absolute, self._packages)):
            ledger.add_metadata(package.folder, package.folder)
        for path, kept in self._entries():
            if kept:
                ledger.add_metadata(path, kept)
            for file in [path, path / "opengl32.dll"] if self._version == 1 else ():
                if file.name in _UNHASHED_IN_VERSION_1:
                    ledger.add(file, "")
        return ledger

    def _later_packages(self) -> LaterPackages:
        return LaterPackages.beyond({self._absolute(site): known for site, known in self._packages.items()})

    def _entries(self, steps: list[Step] | None = None) -> Iterator[tuple[Path, Path | None]]:
        """Each path, with the place of its earlier content."""
        for step in self.steps if steps is None else steps:
            for name, kept in step.items():
                yield self._absolute(name), Path(os.path.normpath(self.folder / kept)) if kept else None

    def _relative(self, path: Path) -> str:
        """Relative where possible, so that the record still holds after the environment is moved."""
        with contextlib.suppress(ValueError):
            path = path.relative_to(self.prefix)
        return path.as_posix()

    def _absolute(self, name: str) -> Path:
        return Path(os.path.normpath(self.prefix / name))

    def _save(self) -> None:
        record = {"command": self.command, "finished": self.finished, "settled": self._written, "steps": self.steps}
        notes = {"version": self._version, "packages": self._packages, "saved": self._users_files_saved}
        state.save(self.folder / _RECORD, {**record, **notes})
        if self._record_path.name != _RECORD:
            self._record_path.unlink()
            self._record_path = self.folder / _RECORD

    def _discard(self) -> None:
        self._record_path.unlink(missing_ok=True)
        files.discard(self.folder)
        self._record_path = self.folder / _RECORD


def _same_content(one: Path, other: Path) -> bool:
    return one.is_file() and other.is_file() and filecmp.cmp(one, other, shallow=False)
