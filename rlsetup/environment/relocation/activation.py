"""The venv's path in its activation scripts. Only that is replaced, because people add lines of their own."""

from __future__ import annotations

import os
import re
import shlex
from pathlib import Path

from rlsetup.environment.relocation.quoting import WORD, unquoted

# PowerShell's script and activate_this.py find the venv from their own place.
_SHELL = re.compile(rf"(?:\bVIRTUAL_ENV[= ](?:\$\(cygpath )?|\[ ! -d )(?P<path>{WORD})")
_PATTERNS = {
    **dict.fromkeys(("activate", "activate.csh", "activate.fish"), _SHELL),
    "activate.nu": re.compile(rf"(?:let|const) virtual_env = (?P<path>r#+'.*'#+|{WORD})"),
    "activate.bat": re.compile(r"""(?:set "?VIRTUAL_ENV=|for %%i in \(")(?P<path>[^"\r\n]+)"""),
}
_RAW_STRING = re.compile(r"r#+'(.*)'#+")


def root_in(name: str, content: bytes) -> Path | None:
    """The folder that this file activates, if it is an activation script that names one."""
    if name not in _PATTERNS:
        return None
    return next(filter(None, (_path(name, found) for found in _PATTERNS[name].finditer(_text(content)))), None)


def pointed_at(root: Path, name: str, content: bytes) -> bytes:
    former = root_in(name, content)

    def replace(found: re.Match[str]) -> str:
        lead = found[0].removesuffix(found["path"])
        return lead + _spelled(str(root), name, lead) if _path(name, found) == former else found[0]

    return _PATTERNS[name].sub(replace, _text(content)).encode("utf-8", "surrogateescape")


def _path(name: str, found: re.Match[str]) -> Path | None:
    if name == "activate.bat":
        path = re.sub(r"\^([&^])|%(%)", r"\1\2", found["path"])
    else:
        path = raw[1] if (raw := _RAW_STRING.fullmatch(found["path"])) else unquoted(found["path"])
    # `[ ! -d` may be the user's own test of some other folder.
    own = not found[0].startswith("[") or f"VIRTUAL_ENV={found['path']}" in found.string
    return Path(path) if own and os.path.isabs(path) else None  # noqa: PTH117


def _spelled(path: str, name: str, lead: str) -> str:
    if name == "activate.bat":
        return (path if '"' in lead else re.sub(r"[&^]", r"^\g<0>", path)).replace("%", "%%")
    if name == "activate.nu":
        return f"r#'{path}'#" if "'" in path else f"'{path}'"
    return shlex.quote(path)


def _text(content: bytes) -> str:
    return content.decode("utf-8", "surrogateescape")
