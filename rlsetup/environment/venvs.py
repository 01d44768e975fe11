"""What a venv's own files say about the Python that it was made from, whether or not that still exists."""

from __future__ import annotations

import contextlib
import re
from pathlib import Path

_SERIES = re.compile(r"3\.\d+")
_WHEEL_TAG = re.compile(rb"^Tag: cp3(\d+)-cp", re.MULTILINE)


def config(root: Path) -> dict[str, str]:
    """The settings in pyvenv.cfg, which Python reads as UTF-8; none if it is unreadable."""
    with contextlib.suppress(OSError):
        text = (root / "pyvenv.cfg").read_text("utf-8-sig", "surrogateescape")
        pairs = (line.partition("=") for line in text.splitlines())
        return {key.strip().lower(): value.strip() for key, equals, value in pairs if equals}
    return {}


def series(root: Path) -> str | None:
    """The series that it was made for, such as `3.11`. venv writes `version`; uv and virtualenv, `version_info`."""
    settings = config(root)
    clues = (settings.get("version_info", ""), settings.get("version", ""))
    found = _SERIES.search(" ".join([*clues, *(folder.name for folder in root.glob("lib/python3.*"))]))
    return found[0] if found else min(compiled_for(root / "Lib" / "site-packages"), default=None)


def compiled_for(site_packages: Path) -> set[str]:
    """The series that the packages here are tied to."""
    wheels = site_packages.glob("*.dist-info/WHEEL")
    return {f"3.{minor.decode()}" for wheel in wheels for minor in _WHEEL_TAG.findall(wheel.read_bytes())}
