"""Text as people really save it: with a BOM, as UTF-16 from PowerShell, or in a Windows code page."""

from __future__ import annotations

import ctypes
import sys
from pathlib import Path

from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

MEGABYTE = 1_000_000
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
if sys.platform == "win32":
    _OWN_CODE_PAGE = f"cp{ctypes.windll.kernel32.GetACP()}"
else:
    _OWN_CODE_PAGE = "cp1252"
# A name or two among much ASCII passes for cp1252, so on an East Asian Windows its own code page has no rival.
_RIVALS = () if _OWN_CODE_PAGE in ("cp932", "cp936", "cp949", "cp950") else ("gb18030", "cp932", "cp1252")


def encoding_of(data: bytes) -> str:
    import chardet

    candidates = (*_UNICODE, _OWN_CODE_PAGE, *_RIVALS)
    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=candidates,
        no_match_encoding=_OWN_CODE_PAGE,
        compat_names=False,
    )
    return found["encoding"] or "utf-8"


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
