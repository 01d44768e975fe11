"""The interpreter's path in launchers such as `pip`: a script's first lines, or a string in a Windows program."""

from __future__ import annotations

import re
import shlex
import struct
import sys
from pathlib import Path

from rlsetup.environment.relocation.quoting import WORD, unquoted

_LONGEST_SHEBANG = 127
_THROUGH_SH = re.compile(rf"""#!/bin/sh\n'''exec' (?P<python>{WORD})(?P<flags>.*) "\$0" "\$@"\n' '''""".encode())
_SHEBANG = re.compile(rb'#!"?(?P<python>[^"\r\n]+[/\\](?:bin|Scripts)[/\\]python[\w.]*)"?(?P<flags>[^\r\n]*)')
# The script inside uv's launcher has a shebang too, which nothing reads.
_IN_PROGRAM = re.compile(
    rb'(?<!\.py#!)(?<!\.py#!")(?P<python>(?:[A-Za-z]:|\\)\\[^\0-\x1f":]{0,1000}?\\Scripts\\pythonw?\.exe)"?'
)
_UV_TRAILERS = (b"UVSC", b"UVUV")
_UV_RESOURCE = "UV_PYTHON_PATH"


def python_in(content: bytes) -> Path | None:
    """The venv's interpreter that this launcher runs, if it is a launcher and names one in full."""
    if not (found := _find(content)):
        return None
    text = found["python"].decode("utf-8", "surrogateescape")
    python = Path(unquoted(text) if found.re is _THROUGH_SH else text)
    return python if python.is_absolute() and python.name.startswith("python") else None


def pointed_at(scripts: Path, content: bytes) -> bytes:
    found, former = _find(content), python_in(content)
    assert found and former
    python = str(scripts / former.name)
    if found.re is _IN_PROGRAM:
        return _program(content, found, python.encode())
    return _first_lines(python, found["flags"].decode()).encode("utf-8", "surrogateescape") + content[found.end() :]


def _find(content: bytes) -> re.Match[bytes] | None:
    if content.startswith(b"MZ"):
        return _IN_PROGRAM.search(content) if b"\\Scripts\\python" in content else None
    return _THROUGH_SH.match(content) or _SHEBANG.match(content)


def _first_lines(python: str, flags: str) -> str:
    if sys.platform == "win32":
        return f'#!"{python}"{flags}'
    if re.search(r"\s", python) or len(f"#!{python}{flags}".encode(errors="replace")) >= _LONGEST_SHEBANG:
        return f"""#!/bin/sh\n'''exec' {shlex.quote(python)}{flags} "$0" "$@"\n' '''"""
    return f"#!{python}{flags}"


def _program(content: bytes, found: re.Match[bytes], python: bytes) -> bytes:
    before, after = content[: found.start()], content[found.end() :]
    if before.endswith((b"#!", b'#!"')):  # pip's: a program, a shebang and a zip archive.
        return before.removesuffix(b'"') + b'"' + python + b'"' + after
    if content.endswith(_UV_TRAILERS):  # An older uv's ends with the path, its length and a mark.
        return before + python + struct.pack("<I", len(python)) + content[-4:]
    return _with_resource(before + bytes(len(found[0])) + after, python)


def _with_resource(content: bytes, python: bytes) -> bytes:
    """uv keeps the path as a resource. The new one may be longer, so it goes at the end of the last section."""
    import pefile

    image = pefile.PE(data=content)
    names = (name for kind in image.DIRECTORY_ENTRY_RESOURCE.entries for name in kind.directory.entries)
    resource = next((name.directory.entries[0].data.struct for name in names if str(name.name) == _UV_RESOURCE), None)
    if resource is None:
        return content
    last, header = image.sections[-1], image.OPTIONAL_HEADER
    start, added = (
        len(content) - last.PointerToRawData,
        python.ljust(_aligned(len(python), header.FileAlignment), b"\0"),
    )
    resource.OffsetToData, resource.Size = last.VirtualAddress + start, len(python)
    last.Misc_VirtualSize = last.SizeOfRawData = start + len(added)
    header.SizeOfImage = _aligned(last.VirtualAddress + last.SizeOfRawData, header.SectionAlignment)
    return bytes(image.write()) + added


def _aligned(size: int, alignment: int) -> int:
    return size + -size % alignment
