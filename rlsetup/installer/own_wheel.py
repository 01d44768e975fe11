"""The running rlsetup packed as a wheel again, whether it was installed or runs from a checkout."""

from __future__ import annotations

import base64
import hashlib
import importlib.metadata
import io
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import tomlkit

from rlsetup import __version__
from rlsetup.system import child, state

OLDEST_PYTHON = "3.10"

_PACKAGE = Path(__file__).parents[1]
_IN_CHECKOUT = child.source_folder("checks").parent != _PACKAGE


def starter(name: str) -> Path:
    """start.py or start.cmd."""
    return (_PACKAGE.parent if _IN_CHECKOUT else _PACKAGE) / name


def requirements() -> list[str]:
    """What rlsetup itself needs, without its extras."""
    if _IN_CHECKOUT:
        project = tomlkit.loads((_PACKAGE.parent / "pyproject.toml").read_text("utf-8")).unwrap()["project"]
        return list(project["dependencies"])
    return [line for line in importlib.metadata.requires("rlsetup") or [] if "extra ==" not in line]


def versions_in_use() -> dict[str, str]:
    """The versions that rlsetup is running with, which are known to work."""
    return {package.name: package.version for package in importlib.metadata.distributions() if package.name}


def write(folder: Path) -> Path:
    texts = {
        "METADATA": [f"Requires-Python: >={OLDEST_PYTHON}", *(f"Requires-Dist: {line}" for line in requirements())],
        "entry_points.txt": ["[console_scripts]", "rlsetup = rlsetup.cli.app:main"],
        "licenses/LICENSE": _licence().splitlines(),
    }
    return pack(folder, "rlsetup", __version__, {name: path.read_bytes() for name, path in sorted(_files())}, texts)


def pack(folder: Path, name: str, version: str, files: Mapping[str, bytes], texts: Mapping[str, list[str]]) -> Path:
    """A pure wheel. `texts` are the lines of its metadata files."""
    stem = f"{name.replace('-', '_')}-{version}"
    texts = {
        **texts,
        "METADATA": ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", *texts.get("METADATA", ())],
        "WHEEL": ["Wheel-Version: 1.0", "Generator: rlsetup", "Root-Is-Purelib: true", "Tag: py3-none-any"],
    }
    members = {
        **files,
        **{f"{stem}.dist-info/{file}": "\n".join([*lines, ""]).encode() for file, lines in texts.items()},
    }
    record = [f"{file},sha256={_digest(data)},{len(data)}\n" for file, data in members.items()]
    members[f"{stem}.dist-info/RECORD"] = "".join([*record, f"{stem}.dist-info/RECORD,,\n"]).encode()
    with zipfile.ZipFile(content := io.BytesIO(), "w") as wheel:
        for file, data in members.items():
            # With no dates in it, the same code gives the same hash.
            member = zipfile.ZipInfo(file)
            member.external_attr = 0o100644 << 16
            wheel.writestr(member, data, zipfile.ZIP_DEFLATED)
    state.write_whole(path := folder / f"{stem}-py3-none-any.whl", content.getvalue())
    return path


def _files() -> Iterator[tuple[str, Path]]:
    yield from ((f"rlsetup/{name}", starter(name)) for name in ("start.cmd", "start.py"))
    folders = {
        "rlsetup": _PACKAGE,
        **{f"rlsetup/{name}": child.source_folder(name) for name in ("bridges", "checks", "ppo")},
    }
    for prefix, folder in folders.items():
        for path in sorted(folder.rglob("*")):
            inside = path.relative_to(folder)
            if path.is_file() and "__pycache__" not in inside.parts:
                yield f"{prefix}/{inside.as_posix()}", path


def _licence() -> str:
    if _IN_CHECKOUT:
        return (_PACKAGE.parent / "LICENSE").read_text("utf-8")
    return importlib.metadata.distribution("rlsetup").read_text("licenses/LICENSE") or ""


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
