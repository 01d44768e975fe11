"""Check a wheel against its own RECORD, for sources that publish no hash."""

from __future__ import annotations

import base64
import csv
import hashlib
import os
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from rlsetup.system import background
from rlsetup.system.language import _

_BLOCK_BYTES = 1 << 17
_LARGE_BYTES = 1 << 22
_BATCH = 500
_LOCAL_HEADER = struct.Struct("<4s22xHH")
_UTF8_NAME = 0x800
_RECORD = re.compile(r"[^/]+\.dist-info/RECORD")
_ALGORITHMS = ("sha256", "sha384", "sha512")
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, csv.Error, struct.error, OSError)


class Damaged(Exception):
    """A file is not what it should be. The text says how."""


def check(path: Path) -> None:
    """Raise Damaged unless the wheel holds exactly the files that its RECORD lists, each with the listed hash."""
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as wheel:
                members, listed = _contents(wheel)
        except _UNREADABLE as error:
            raise Damaged(_("it is not a complete zip file ({reason})").format(reason=error)) from None

    def first_mismatch(batch: Sequence[zipfile.ZipInfo]) -> str | None:
        with path.open("rb") as own:
            return next((one.filename for one in batch if not _matches(own, one, listed.get(one.filename, ""))), None)

    # Every batch is waited for, because Windows can't delete a damaged file while a thread still reads it.
    if name := next(filter(None, background.each(first_mismatch, _batches(members), os.cpu_count() or 1)), None):
        raise Damaged(_("{member} doesn't match the wheel's RECORD").format(member=name))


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


def _batches(members: Sequence[zipfile.ZipInfo]) -> list[Sequence[zipfile.ZipInfo]]:
    """One library is most of torch, so the largest start first and the other threads share the rest."""
    large = sorted((one for one in members if one.file_size > _LARGE_BYTES), key=lambda one: -one.file_size)
    small = [one for one in members if one.file_size <= _LARGE_BYTES]
    return [*([one] for one in large), *(small[at : at + _BATCH] for at in range(0, len(small), _BATCH))]


def _matches(file: BinaryIO, member: zipfile.ZipInfo, recorded: str) -> bool:
    algorithm, _equals, expected = recorded.partition("=")
    if algorithm not in _ALGORITHMS:
        return False
    digest, checksum = hashlib.new(algorithm), 0
    try:
        for block in _blocks(file, member):
            digest.update(block)
            checksum = zlib.crc32(block, checksum)
    except _UNREADABLE:
        return False
    # Some build tools write the hash in hexadecimal, or in the standard Base64 alphabet.
    spellings = (base64.urlsafe_b64encode(digest.digest()).decode(), base64.b64encode(digest.digest()).decode())
    forms = (digest.hexdigest(), *(version_string.rstrip("=") for version_string in spellings))
    return checksum == member.CRC and expected.rstrip("=") in forms


def _blocks(file: BinaryIO, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """A member's content. With torch's twelve thousand members, zipfile's own reader takes a third longer."""
    if member.compress_type not in (zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED):
        with zipfile.ZipFile(file) as wheel, wheel.open(member) as content:
            yield from iter(lambda: content.read(_BLOCK_BYTES), b"")
        return
    file.seek(member.header_offset)
    signature, name_length, extra_length = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
    name = file.read(name_length).decode("utf-8" if member.flag_bits & _UTF8_NAME else "cp437")
    if (signature, name) != (b"PK\x03\x04", member.orig_filename):
        raise zipfile.BadZipFile(member.filename)
    file.seek(extra_length, os.SEEK_CUR)
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    for done in range(0, member.compress_size, _BLOCK_BYTES):
        block = file.read(min(_BLOCK_BYTES, member.compress_size - done))
        yield inflater.decompress(block) if member.compress_type == zipfile.ZIP_DEFLATED else block
