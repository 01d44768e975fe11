"""What a probe saw of a failed import, read by its numbers and file names, since Windows translates its words."""

from __future__ import annotations

import ctypes
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

MISSING, NO_SYMBOL, NO_ORDINAL, BAD_IMAGE, ACCESS_VIOLATION, INIT_FAILED = 126, 127, 182, 193, 998, 1114
NO_MEMORY = (1455, 8, 14)
BLOCKED = (4551, 4550, 4556, 1260, 577, 225)
"""Application Control, Smart App Control, group policy, a refused signature, and antivirus software."""

_KNOWN = (MISSING, NO_SYMBOL, NO_ORDINAL, BAD_IMAGE, ACCESS_VIOLATION, INIT_FAILED, *NO_MEMORY, *BLOCKED)
_DELAY_LOAD_STATUSES = {0xC06D007E: MISSING, 0xC06D007F: NO_SYMBOL}
_STATUSES = {
    0xC0000005: ACCESS_VIOLATION,
    0xC000007B: BAD_IMAGE,
    0xC000012D: NO_MEMORY[0],
    0xC0000135: MISSING,
    0xC0000138: NO_ORDINAL,
    0xC0000139: NO_SYMBOL,
    0xC0000142: INIT_FAILED,
    **_DELAY_LOAD_STATUSES,
}
# These words are Python's, torch's and glfw's, which are never translated.
_NUMBER = re.compile(r"(?:\[WinError |DLL load failed with error code )(\d{1,10})\b")
_IMPORT_FAILED = re.compile(r"DLL load failed while importing [\w.]+: *(.*)")
_TORCH_LOADING = re.compile(r'Error loading "([^"\n\0]{1,1000})"')
_CTYPES_LOADING = re.compile(r"Could not find module '([^\n\0]{1,1000})' \(or one")
_GLFW_FAILED = "Failed to load GLFW3"
_FRAME = re.compile(r"-packages[\\/](\w+)")
_NO_MODULE = re.compile(r"No module named '(\w+)")


@dataclass(frozen=True)
class ImportFailure:
    """`module` is what the probe imported, such as `torch`. The more is known, the surer the analysis."""

    area: str
    module: str
    exception: str = ""
    """The exception's type, such as `OSError`; empty after a crash."""
    message: str = ""
    winerror: int | None = None
    traceback: str = ""
    status: int | None = None
    """The exit status, if the interpreter crashed."""
    stderr: str = ""
    dll_folders: tuple[Path, ...] = ()
    """Given to `os.add_dll_directory`, in order."""
    ctypes_libraries: tuple[str, ...] = ()
    """Names or paths that were given to ctypes, in order, whether they loaded or not."""
    extension: Path | None = None
    """The extension module that was being loaded."""
    loaded: tuple[Path, ...] = ()
    """The libraries that were in the process."""


def system_wording(code: int) -> str:
    """Windows' own text for an error, in this computer's language."""
    if sys.platform == "win32":
        return ctypes.FormatError(code)
    return ""


def error_code(failure: ImportFailure, wording: Callable[[int], str] = system_wording) -> int | None:
    """The Windows error behind a failure. An ImportError has only its text, so Windows is asked whose text that is."""
    if status := _status(failure):
        return _STATUSES.get(status)
    if failure.winerror:
        return failure.winerror
    if number := _NUMBER.search(failure.message):
        return int(number[1])
    if _CTYPES_LOADING.search(failure.message):
        return MISSING
    if said := _IMPORT_FAILED.search(failure.message):
        return next((code for code in _KNOWN if _bare(wording(code)) == _bare(said[1]) != ""), None)
    return None


def involves_loader(failure: ImportFailure) -> bool:
    """Whether a library may be at fault. An ordinary exception has some other cause."""
    spoken = any(sign.search(failure.message) for sign in (_IMPORT_FAILED, _TORCH_LOADING, _CTYPES_LOADING))
    crashed = not failure.exception and bool(failure.status)
    return spoken or crashed or error_code(failure) in _KNOWN or _GLFW_FAILED in failure.message


def in_delay_load(failure: ImportFailure) -> bool:
    return _status(failure) in _DELAY_LOAD_STATUSES


def searched_path(failure: ImportFailure) -> bool:
    """Up to 2.15, torch tries each of its libraries again on PATH before it gives up."""
    return bool(_TORCH_LOADING.search(failure.message))


def library_being_loaded(failure: ImportFailure) -> Path | None:
    if named := _TORCH_LOADING.search(failure.message) or _CTYPES_LOADING.search(failure.message):
        return Path(named[1])
    through_ctypes = [path for path in map(Path, failure.ctypes_libraries) if path.is_absolute() and path.is_file()]
    last_through_ctypes = through_ctypes[-1] if through_ctypes else None
    if _IMPORT_FAILED.search(failure.message):
        return failure.extension
    if failure.exception:
        return last_through_ctypes or failure.extension
    return None  # A crash leaves no word of what was under way.


def modules_involved(failure: ImportFailure) -> list[str]:
    """The top-level modules that the import went through, the innermost first."""
    # A traceback ends with the innermost frame, and the dump of a crash begins with it.
    frames = [*reversed(_FRAME.findall(failure.traceback)), *_FRAME.findall(failure.stderr)]
    return list(dict.fromkeys([*_NO_MODULE.findall(failure.message), *frames, failure.module.partition(".")[0]]))


def _status(failure: ImportFailure) -> int | None:
    """An exception code: either the process died of it, or ctypes caught it and passed it on as a negative number."""
    codes = [code & 0xFFFFFFFF for code in (failure.winerror, failure.status) if code]
    return next((code for code in codes if code >= 0xC0000000), None)


def _bare(sentence: str) -> str:
    return sentence.strip().rstrip(".。")
