"""Text as people really save it: with a BOM, as UTF-16 from PowerShell, or in a Windows code page."""

from __future__ import annotations

import codecs
import locale
import re
from pathlib import Path

from rlsetup import redaction
from rlsetup.errors import BadInput
from rlsetup.language import _

MEGABYTE = 1_000_000
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE_BYTES = 8192
_ASCII_IN_UTF16 = re.compile(rb"(?:[\r\n -~]\0){3}")


def encoding_of(head: bytes) -> str:
    """The likeliest encoding of a file that starts with these bytes, which may end inside a character."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if head.count(0) > len(head) // 4:
        return "utf-16-le" if head[1::2].count(0) >= head[::2].count(0) else "utf-16-be"
    if utf16 := _utf16_with_little_ascii(head):
        return utf16
    # Single-byte code pages accept anything, so they come after those that can be ruled out.
    for encoding in ("utf-8", "gb18030", locale.getpreferredencoding(False)):
        try:
            codecs.getincrementaldecoder(encoding)().decode(head)
        except UnicodeDecodeError:
            continue
        return encoding
    return "cp1252"


def _utf16_with_little_ascii(head: bytes) -> str | None:
    """Chinese in UTF-16 has few zero bytes. A run of ASCII tells the byte order, and binary data won't read as text."""
    if not (run := _ASCII_IN_UTF16.search(head, 0, _SAMPLE_BYTES)):
        return None
    encoding = "utf-16-be" if run.start() % 2 else "utf-16-le"
    try:
        text = codecs.getincrementaldecoder(encoding)().decode(head[:_SAMPLE_BYTES])
    except UnicodeDecodeError:
        return None
    return encoding if "".join(redaction.ESCAPE_SEQUENCE.sub("", text).split()).isprintable() else None


def decode(data: bytes) -> str:
    """Bytes as text, with `\\n` line ends."""
    return data.decode(encoding_of(data), errors="replace").replace("\r\n", "\n").replace("\r", "\n")


def read(path: Path, limit: int = MEGABYTE) -> str:
    """Read a user's text file of at most `limit` bytes."""
    if path.is_dir():
        raise BadInput(_("{path} is a folder, not a file.").format(path=path))
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except FileNotFoundError:
        raise BadInput(_("There is no file {path}.").format(path=path)) from None
    except OSError as error:
        raise BadInput(_("Can't read {path}: {reason}").format(path=path, reason=error.strerror)) from None
    if len(data) > limit:
        raise BadInput(_("{path} is larger than the limit of {limit:g} MB.").format(path=path, limit=limit / MEGABYTE))
    return decode(data)
