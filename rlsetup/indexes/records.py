"""Check a wheel against its own RECORD, for sources that publish no hash."""

from __future__ import annotations

import csv
import re
import zipfile
import zlib
from pathlib import Path

from rlsetup.environment import packages
from rlsetup.system import background
from rlsetup.system.language import _

_THREADS = 2
_RECORD = re.compile(r"[^/]+\.dist-info/RECORD")
UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, csv.Error, OSError)


class Damaged(Exception):
    """A file is not what it should be. The text says how."""


def check(path: Path) -> None:
    """Raise Damaged unless the wheel holds exactly the files that its RECORD lists, each with the listed hash."""
    try:
        with zipfile.ZipFile(path) as wheel:
            members, listed = _contents(wheel)
            # One library is most of torch, so the largest start first. All are waited for, because Windows can't
            # delete a damaged file while a thread still reads it.
            members.sort(key=lambda member: -member.file_size)
            sound = background.each(lambda one: _matches(wheel, one, listed.get(one.filename, "")), members, _THREADS)
    except UNREADABLE as error:
        raise Damaged(_("it is not a complete zip file ({reason})").format(reason=error)) from None
    if not all(sound):
        raise Damaged(
            _("{member} doesn't match the wheel's RECORD").format(member=members[sound.index(False)].filename)
        )


def _contents(wheel: zipfile.ZipFile) -> tuple[list[zipfile.ZipInfo], dict[str, str]]:
    """The members to check, and the hashes that the RECORD lists."""
    record = next(filter(_RECORD.fullmatch, wheel.namelist()), None)
    if record is None:
        raise Damaged(_("it has no RECORD"))
    rows = csv.reader(wheel.read(record).decode().splitlines())
    listed = {row[0].replace("\\", "/"): row[1] for row in rows if len(row) > 1 and row[1]}
    if missing := listed.keys() - set(wheel.namelist()):
        raise Damaged(_("it lacks {member}").format(member=min(missing)))
    unlisted = (record, f"{record}.jws", f"{record}.p7s")
    return [member for member in wheel.infolist() if not member.is_dir() and member.filename not in unlisted], listed


def _matches(wheel: zipfile.ZipFile, member: zipfile.ZipInfo, recorded: str) -> bool:
    try:
        with wheel.open(member) as content:
            return recorded.startswith(packages.ALGORITHMS) and packages.is_digest_of(content, recorded)
    except UNREADABLE:
        return False
