"""Read the tables of a Windows library. Whatever the file holds, the answer is a value, never an exception."""

from __future__ import annotations

import contextlib
import mmap
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import pefile

Defect = Literal["truncated", "invalid", "unreadable"]
Imports = Mapping[str, tuple[str, ...]]
"""The symbols wanted from each library. One that is wanted by number reads like `#12`."""

_ARCHITECTURES = {0x14C: "x86", 0x8664: "x86_64", 0xAA64: "arm64", 0x1C4: "arm"}
_EXPORTS, _IMPORTS, _RESOURCES, _DELAYED_IMPORTS = 0, 1, 2, 13
_MOST_EXPORTS = 0x10000  # Ordinals have 16 bits.

# At its default of 8192, pefile silently drops most of the libraries that torch_python.dll imports.
pefile.MAX_IMPORT_SYMBOLS = 4 * _MOST_EXPORTS


@dataclass(frozen=True)
class Image:
    arch: str = ""
    imports: Imports = field(default_factory=dict)
    delayed: Imports = field(default_factory=dict)
    """Loaded at the first call, so a missing one does no harm until then."""
    defect: Defect | None = None


def read(path: Path) -> Image:
    try:
        with _opened(path) as pe:
            if _is_cut_short(pe):
                return Image(defect="truncated")
            pe.parse_data_directories([_IMPORTS, _DELAYED_IMPORTS])
            arch = _ARCHITECTURES.get(pe.FILE_HEADER.Machine, hex(pe.FILE_HEADER.Machine))
            return Image(arch, _wanted(pe, "DIRECTORY_ENTRY_IMPORT"), _wanted(pe, "DIRECTORY_ENTRY_DELAY_IMPORT"))
    except OSError:
        return Image(defect="unreadable")
    except Exception:  # On damaged input pefile raises much else besides its own error.
        return Image(defect="invalid")


def exports(path: Path) -> frozenset[str]:
    """The names and numbers on offer. pefile's own parser takes seconds over torch's 60,000, or gives up."""
    with contextlib.suppress(Exception), _opened(path) as pe:
        if address := pe.OPTIONAL_HEADER.DATA_DIRECTORY[_EXPORTS].VirtualAddress:
            first, functions, names, function_table, name_table = struct.unpack("<16x5I4x", pe.get_data(address, 40))
            numbers = [f"#{first + n}" for n, code in enumerate(_table(pe, function_table, functions)) if code]
            return frozenset([*numbers, *_names(pe, _table(pe, name_table, names))])
    return frozenset()


def version(path: Path) -> tuple[int, int] | None:
    """The first two parts of the file version, such as (14, 40)."""
    with contextlib.suppress(Exception), _opened(path) as pe:
        pe.parse_data_directories([_RESOURCES])
        return divmod(int(pe.VS_FIXEDFILEINFO[0].FileVersionMS), 0x10000)
    return None


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Any]:
    # Mapped here and closed at once, since Windows won't let a repair move a file that is still mapped.
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield pefile.PE(data=data, fast_load=True)


def _is_cut_short(pe: Any) -> bool:
    ends: list[int] = [
        section.PointerToRawData + section.SizeOfRawData for section in pe.sections if section.SizeOfRawData
    ]
    return max([int(pe.OPTIONAL_HEADER.SizeOfHeaders), *ends]) > len(pe.__data__)


def _wanted(pe: Any, directory: str) -> Imports:
    wanted: dict[str, tuple[str, ...]] = {}
    for library in getattr(pe, directory, ()):
        symbols = (f"#{one.ordinal}" if one.import_by_ordinal else _text(one.name) for one in library.imports)
        wanted[_text(library.dll)] = (*wanted.get(_text(library.dll), ()), *symbols)
    return wanted


def _table(pe: Any, address: int, length: int) -> list[int]:
    data = pe.get_data(address, 4 * min(length, _MOST_EXPORTS)) if length else b""
    return [entry for (entry,) in struct.iter_unpack("<I", data)]


def _names(pe: Any, addresses: list[int]) -> Iterator[str]:
    """The names lie together in one section. Each is cut where pefile cuts the name of an import."""
    shift = pe.get_offset_from_rva(addresses[0]) - addresses[0] if addresses else 0
    for address in addresses:
        yield _text(pe.__data__[address + shift : address + shift + pefile.MAX_IMPORT_NAME_LENGTH].partition(b"\0")[0])


def _text(name: bytes) -> str:
    return name.decode("latin-1")
