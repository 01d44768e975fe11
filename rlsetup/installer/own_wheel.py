"""The running rlsetup packed as a wheel again, whether it was installed or runs from a checkout."""

from __future__ import annotations

import base64
import hashlib
import importlib.metadata
import zipfile
from collections.abc import Iterator
from pathlib import Path

import tomlkit

from rlsetup import __version__
from rlsetup.system import child

FILENAME = f"rlsetup-{__version__}-py3-none-any.whl"
OLDEST_PYTHON = "3.10"

_PACKAGE = Path(__file__).parents[1]
_INFO = f"rlsetup-{__version__}.dist-info"
_IN_CHECKOUT = child.source_folder("checks").parent != _PACKAGE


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
    headers = [
        "Metadata-Version: 2.1",
        "Name: rlsetup",
        f"Version: {__version__}",
        f"Requires-Python: >={OLDEST_PYTHON}",
    ]
    texts = {
        "METADATA": [*headers, *(f"Requires-Dist: {line}" for line in requirements())],
        "WHEEL": ["Wheel-Version: 1.0", "Generator: rlsetup", "Root-Is-Purelib: true", "Tag: py3-none-any"],
        "entry_points.txt": ["[console_scripts]", "rlsetup = rlsetup.cli.app:main"],
        "licenses/LICENSE": _licence().splitlines(),
    }
    members = {name: path.read_bytes() for name, path in _files()}
    members |= {f"{_INFO}/{name}": "\n".join([*lines, ""]).encode() for name, lines in texts.items()}
    record = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in members.items()]
    members[f"{_INFO}/RECORD"] = "".join([*record, f"{_INFO}/RECORD,,\n"]).encode()
    with zipfile.ZipFile(folder / FILENAME, "w") as wheel:
        for name, data in members.items():
            # With no dates in it, the same code gives the same hash.
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100644 << 16
            wheel.writestr(member, data, zipfile.ZIP_DEFLATED)
    return folder / FILENAME


def _files() -> Iterator[tuple[str, Path]]:
    folders = {"rlsetup": _PACKAGE, **{f"rlsetup/{name}": child.source_folder(name) for name in ("checks", "ppo")}}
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
