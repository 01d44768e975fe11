"""Text as people really save it: with a BOM, as UTF-16 from PowerShell, or in a Windows code page."""

from __future__ import annotations

import locale
import re
import sys
from pathlib import Path

from rlsetup.errors import BadInput
from rlsetup.language import _

MEGABYTE = 1_000_000
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Every further candidate costs accuracy on short files: with Korean among them, some GBK comments read as Korean.
_CODE_PAGES = ("gb18030", "cp932", "cp1252", *([locale.getpreferredencoding(False)] if sys.platform == "win32" else []))
# What chardet's sample leaves out. The inside of an ASCII run would outvote a log's few other letters, and colour
# codes would pass for binary data. Bytes go in pairs, so that UTF-16 stays aligned.
_FILLER = re.compile(
    rb"(?<=[\x01-\x7f]{3})(?:[\x01-\x7f]{1024}|[\x01-\x7f]{32}|[\x01-\x7f]{2})(?=[\x01-\x7f]{3})|\x1b\["
)


def encoding_of(head: bytes) -> str:
    """The likeliest encoding of a file that starts with these bytes."""
    import chardet

    sample = _FILLER.sub(b"", head)
    return chardet.detect(sample, include_encodings=_UNICODE + _CODE_PAGES, compat_names=False)["encoding"] or "utf-8"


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
