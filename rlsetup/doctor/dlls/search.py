"""Where Windows looks for a DLL that an extension module needs, in its order.

Since 3.8, Python loads with LOAD_LIBRARY_SEARCH_DEFAULT_DIRS and LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR: see
https://learn.microsoft.com/windows/win32/api/libloaderapi/nf-libloaderapi-loadlibraryexw
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from rlsetup.environment import startup_hook
from rlsetup.environment.interpreter import Target

_API_SETS = ("api-ms-", "ext-ms-")
# Windows' KnownDLLs and its C runtime, which no copy in a folder can displace.
_PART_OF_WINDOWS = frozenset(
    f"{name}.dll"
    for name in (
        *("advapi32", "combase", "comdlg32", "gdi32", "gdiplus", "imagehlp", "imm32", "kernel32", "kernelbase"),
        *("msvcrt", "normaliz", "ntdll", "ole32", "oleaut32", "psapi", "rpcrt4", "sechost", "setupapi", "shcore"),
        *("shell32", "shlwapi", "ucrtbase", "user32", "wldap32", "ws2_32"),
    )
)


@dataclass(frozen=True)
class SearchOrder:
    """A library that is already in the process wins by its name alone. Then come the folders, in this order."""

    arch: str
    loaded: tuple[Path, ...] = ()
    application: tuple[Path, ...] = ()
    added: tuple[Path, ...] = ()
    system: tuple[Path, ...] = ()
    path: tuple[Path, ...] = ()
    uses_path: bool = False
    """PATH serves delay loads always, and other imports only in conda or where a package asks for it."""

    def folders(self, home: Path, *, delayed: bool = False) -> tuple[Path, ...]:
        """`home` is the folder of the library that Python asked for; it serves that library's whole tree."""
        path = self.path if self.uses_path or delayed else ()
        return tuple(dict.fromkeys([home, *self.application, *self.added, *self.system, *path]))

    def find(self, name: str, home: Path, *, delayed: bool = False) -> Path | None:
        present = (library for library in self.loaded if library.name.lower() == name.lower())
        return next(present, None) or next(copies(name, self.folders(home, delayed=delayed)), None)


def order_of(
    target: Target, added: Iterable[Path] = (), loaded: Iterable[Path] = (), *, uses_path: bool = False
) -> SearchOrder:
    """The order in the target's process, after it has `added` folders and `loaded` libraries."""
    hook = startup_hook.load(target)
    conda = (target.base_prefix / "conda-meta").is_dir()
    built_in = [target.base_prefix / "Library" / "bin"] if conda else []
    windows = os.environ.get("SYSTEMROOT")
    return SearchOrder(
        arch=target.arch,
        loaded=(*loaded, *filter(Path.is_file, hook.libraries)),
        # A venv's python.exe only starts the base interpreter, so the folder that counts is the base's.
        application=(target.base_prefix,),
        # Microsoft leaves the order of added folders open; in practice the latest comes first.
        added=tuple(reversed([*built_in, *hook.folders, *added])),
        system=(Path(windows, "syswow64" if target.bits == 32 else "system32"),) if windows else (),
        path=tuple(Path(folder.strip('"')) for folder in os.get_exec_path() if folder),
        uses_path=conda or uses_path,
    )


def is_part_of_windows(name: str) -> bool:
    """API sets are names that the loader maps to system libraries; no file need have them."""
    return name.lower().startswith(_API_SETS) or name.lower() in _PART_OF_WINDOWS


def copies(name: str, folders: Iterable[Path]) -> Iterator[Path]:
    """The files of this name, in any letter case, in these folders."""
    for folder in folders:
        with contextlib.suppress(OSError, ValueError):
            yield from [folder / entry for entry in os.listdir(folder) if entry.lower() == name.lower()]  # noqa: PTH208
