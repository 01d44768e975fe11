"""Tiny real DLLs, built with MinGW, and packages that own them."""

import base64
import hashlib
import shutil
import subprocess
import tempfile
from pathlib import Path

import pefile

from rlsetup.environment.interpreter import Target
from tests.lab import cache, wine

X86, ARM64 = 0x14C, 0xAA64

_DLLTOOL, _WINDRES = (wine.MINGW.replace("gcc", tool) for tool in ("dlltool", "windres"))
_DELAY_DIRECTORY = 13
# MinGW's linker has no delay loading of its own, so the table is written out by hand.
_DELAY_TABLE = r"""
__asm__(".data\n.globl delay_table\n.balign 8\n"
        "delay_table: .long 1\n.rva name, handle, addresses, names\n.fill 11, 4, 0\n"
        "handle: .quad 0\naddresses: .rva hint\n.long 0\n.quad 0\nnames: .rva hint\n.long 0\n.quad 0\n"
        "hint: .short 0\n.asciz \"%s\"\nname: .asciz \"%s\"\n"
        ".section .drectve\n.ascii \" -export:delay_table,data\"\n.text");
"""


def dll(path, exports=(), imports=None, *, delayed=None, version=None, machine=None, starts=True):
    """Build a DLL. `imports` maps a library's name to its symbols (`#7` is by number); `delayed` is one such pair."""
    if missing := [tool for tool in (wine.MINGW, _DLLTOOL, _WINDRES) if not shutil.which(tool)]:
        cache.unavailable(f"building DLLs needs {', '.join(missing)}")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    wanted = [_c_name(symbol) for symbols in (imports or {}).values() for symbol in symbols]
    source = [
        f"int DllMain(void) {{ return {int(starts)}; }}",
        *(f"__declspec(dllexport) int {symbol}(void) {{ return 1; }}" for symbol in exports),
        *(f"__declspec(dllimport) int {name}(void); int use_{name}(void) {{ return {name}(); }}" for name in wanted),
        _DELAY_TABLE % delayed[::-1] if delayed else "",
    ]
    with tempfile.TemporaryDirectory() as folder:
        inputs = [_import_library(Path(folder), *library) for library in (imports or {}).items()]
        inputs += [_version_resource(Path(folder), version)] if version else []
        flags = ("-shared", "-nostdlib", "-s", "-Wl,-e,DllMain,--no-insert-timestamp,--exclude-all-symbols")
        wine.compile_c("\n".join(source), path, *flags, *inputs)
    if delayed or machine:
        _patch(path, machine, delayed)
    return path


def register(site, name, *files, version="1.0"):
    """Record these files as an installed package."""
    folder = site / f"{name.replace('-', '_')}-{version}.dist-info"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    (folder / "RECORD").write_text("".join(_record_line(site, file) for file in files), "utf-8")
    return folder


def overwrite(path, content):
    """Copies of an environment share their files, so one is never written in place."""
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def described_target(folder, platform="win-amd64"):
    """The layout of a venv with no interpreter in it, which is all that reading files needs."""
    prefix, base = folder / "env", folder / "base"
    site = prefix / "Lib" / "site-packages"
    site.mkdir(parents=True, exist_ok=True)
    base.mkdir(exist_ok=True)
    scripts = prefix / "Scripts"
    return Target(scripts / "python.exe", "named", "3.11.9", "venv", prefix, base, site, scripts, platform=platform)


def _record_line(site, file):
    content = file.read_bytes()
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
    return f"{file.relative_to(site).as_posix()},sha256={digest},{len(content)}\n"


def _c_name(symbol):
    return symbol.replace("#", "number_")


def _import_library(folder, name, symbols):
    lines = [f"{_c_name(symbol)} @{symbol[1:]} NONAME" if symbol[0] == "#" else symbol for symbol in symbols]
    definition = folder / f"{name}.def"
    definition.write_text("\n".join([f'LIBRARY "{name}"', "EXPORTS", *lines, ""]))
    archive = definition.with_suffix(".a")
    subprocess.run([_DLLTOOL, "-d", definition, "-l", archive], check=True, cwd=folder)
    return archive


def _version_resource(folder, version):
    (folder / "version.rc").write_text("1 VERSIONINFO\nFILEVERSION {},{},0,0\nBEGIN\nEND\n".format(*version))
    subprocess.run([_WINDRES, "version.rc", "version.o"], check=True, cwd=folder)
    return folder / "version.o"


def _patch(path, machine, delayed):
    pe = pefile.PE(data=path.read_bytes())
    pe.FILE_HEADER.Machine = machine or pe.FILE_HEADER.Machine
    if delayed:
        (table,) = (symbol for symbol in pe.DIRECTORY_ENTRY_EXPORT.symbols if symbol.name == b"delay_table")
        directory = pe.OPTIONAL_HEADER.DATA_DIRECTORY[_DELAY_DIRECTORY]
        directory.VirtualAddress, directory.Size = table.address, 64
    path.write_bytes(pe.write())
