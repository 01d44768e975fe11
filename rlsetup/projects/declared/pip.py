"""pip's requirements files, as `pip freeze`, `conda list --export` and people write them."""

from __future__ import annotations

import os
import re
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from packaging.utils import canonicalize_name

from rlsetup.components import registry
from rlsetup.indexes import pip_format, urls
from rlsetup.model.project import Unresolved
from rlsetup.projects.declared import manifests
from rlsetup.projects.declared.model import Declarations, Role, shown
from rlsetup.system import paths, textfiles
from rlsetup.system.language import _

_EDITABLE = re.compile(r"(?:-e|--editable)[\s=]*")
_NAMED = re.compile(r"([\w.-]+)(\[[^\]]*\])?\s*@\s*(\S+)(.*)")
_ADDRESS = re.compile(r"((?:git\+)?(?:[a-z]+://|git@)\S+)")
_PATH = re.compile(r"(file:\S*|\.[^\[]*|[^\s=<>;@\[]*[/\\][^\[]*|\S+\.whl)(\[.*\])?")
_CONDA = re.compile(r"(?:\S+::)?([\w.-]+)\s*(?:(==?|[<>!~]=?)?\s*(\d[\w.*+|]*(?:,\S+)?)(?:[\s=](\S+))?)?")
_BUILT_BY_CONDA = re.compile(r"conda|croot|feedstock|_\d{13}/")
_OPTIONS = {"-i": "index-url", "-f": "find-links"}


def read(file: Path, into: Declarations, role: Role = Role.REQUIRED) -> None:
    if file not in into.files:
        into.files[file] = None
        for line in pip_format.lines(textfiles.read(file, 5 * textfiles.MEGABYTE), expand=into.strict):
            add(line, file, into, role)


def add(line: str, file: Path, into: Declarations, role: Role) -> None:
    bare = _EDITABLE.sub("", pip_format.OPTIONS.sub("", line), count=line.startswith("-") or -1).strip()
    if "${" in line or ((included := pip_format.INCLUDE.fullmatch(line)) and "://" in line):
        into.refuse(line, file)
    elif included:
        is_limit = included[1] in ("-c", "--constraint")
        read(paths.typed(included[2].strip("\"'"), file.parent), into, Role.LIMIT if is_limit else role)
    elif source := pip_format.SOURCE.fullmatch(line):
        location = source[2] if "://" in source[2] else paths.typed(source[2], file.parent).as_uri()
        into.indexes[_OPTIONS.get(source[1], source[1][2:]), location] = None
    elif line == "--no-index":
        into.indexes["no-index", "true"] = None
    elif pip_format.NO_LIMIT.fullmatch(line):
        return
    elif named := _NAMED.fullmatch(bare):
        _add_located(named[3], file, into, role, line, f"{named[1]}{named[2] or ''}", named[4])
    elif address := _ADDRESS.match(bare) or _PATH.fullmatch(bare):
        _add_located(address[1], file, into, role, line, "", bare[address.end() :])
    elif re.fullmatch(r"[\w.-]+\s*=\s*\d[^<>;]*", bare):
        add_conda(bare, file, into, role)
    else:
        into.add(bare, file, role, hashes=pip_format.hashes(line))


def add_conda(line: str, file: Path, into: Declarations, role: Role) -> None:
    """`numpy=1.19` means any 1.19, and what follows a second `=` is a build, which only conda has."""
    found = _CONDA.fullmatch(line)
    if not found:
        into.add(line.rpartition("::")[2], file, role, line)
        return
    name, operator, version, build = found.groups()
    if version and operator in (None, "=", "=="):
        numbers = re.split(r"[^\d.]", version.rpartition("|")[2])[0].strip(".")
        limit = f"=={numbers}" if numbers.count(".") >= 2 else f"=={numbers}.*"
    else:
        limit = f"{operator}{version}" if version else ""
    is_pips = build == "pypi_0"
    role = Role.CONDA if role is Role.REQUIRED and not is_pips and (build or file.suffix != ".txt") else role
    into.add(name.lstrip("_") + limit, file, Role.LIMIT if name == "python" else role, line)


def _add_located(where: str, file: Path, into: Declarations, role: Role, line: str, name: str, marker: str) -> None:
    name = name or _name_in(where)
    if _ADDRESS.fullmatch(where) and not urls.is_local(where):
        into.add(f"{name} @ {_reachable(where)} {marker}", file, role, line)
        return
    path = (
        urls.local_path(where) if where.startswith("file://") else paths.typed(where.removeprefix("file:"), file.parent)
    )
    if os.path.isdir(path) and role is Role.REQUIRED:  # noqa: PTH112 - Path raises for another system's path.
        manifests.read_package(path, into)
    elif os.path.isfile(path):  # noqa: PTH113
        into.add(f"{name} @ {path.as_uri()} {marker}", file, role, line)
    elif _NAMED.fullmatch(line) and (
        _BUILT_BY_CONDA.search(where) or canonicalize_name(name) in registry.distributions()
    ):
        into.add(f"{name} {marker}", file, role, line)
    elif role is Role.REQUIRED:  # It may be the author's own, and a package of that name on an index a stranger's.
        into.unread.append(Unresolved(shown(line), _("It is a file or folder that isn't on this computer.")))


def _name_in(address: str) -> str:
    """A label until the package's own files are read. It is never looked up on an index."""
    parts = urlsplit(address)
    egg = parse_qs(parts.fragment).get("egg", [""])[0]
    last = parts.path.partition("/archive/")[0].rstrip("/").rpartition("@" if "@" in parts.path[4:] else "\0")
    stem = egg or (last[0] or last[2]).replace("\\", "/").rpartition("/")[2]
    return re.sub(r"(-\d.*|\.git|\.zip|\.tar\.gz)$", "", stem)


def _reachable(address: str) -> str:
    """GitHub has closed `git://`, and few readers have the author's SSH key."""
    address = re.sub(r"^(git\+)?git://", "git+https://", address)
    return re.sub(r"^(git\+)?(ssh://)?git@(github\.com|gitlab\.com)[:/]", r"git+https://\3/", address)
