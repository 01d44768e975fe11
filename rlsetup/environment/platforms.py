"""A machine as the packaging standards see it: wheel tags, marker values, and uv's name for it."""

from __future__ import annotations

import functools
import platform
from collections.abc import Mapping

from packaging import tags
from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from rlsetup.model.machine import Machine

_OLDEST_MACOS = 14
_USUAL_GLIBC = 28
_UV_GLIBCS = (17, 28, *range(31, 41))
_MANYLINUX_ALIASES = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}
_WINDOWS_TAGS = {"x86_64": "win_amd64", "x86": "win32", "arm64": "win_arm64"}
_TRIPLET_ARCHES = {"arm64": "aarch64", "x86": "i686"}
_MARKER_VALUES = {
    "windows": {"os_name": "nt", "sys_platform": "win32", "platform_system": "Windows"},
    "linux": {"os_name": "posix", "sys_platform": "linux", "platform_system": "Linux"},
    "macos": {"os_name": "posix", "sys_platform": "darwin", "platform_system": "Darwin"},
}


@functools.cache
def ranks(machine: Machine) -> Mapping[str, int]:
    """Every tag that the machine can install, the most specific first, with its position."""
    version = tuple(map(int, machine.python.split(".")))
    interpreter = "cp" + machine.python.replace(".", "")
    platforms = _platform_tags(machine)
    fitting = [
        *tags.cpython_tags(version, [interpreter], platforms),
        *tags.compatible_tags(version, interpreter, platforms),
    ]
    return {str(tag): position for position, tag in enumerate(fitting)}


def rank(filename: str, machine: Machine) -> int | None:
    """How well a wheel's tags fit, lower being better; None if they don't."""
    parts = filename.lower().removesuffix(".whl").split("-")
    return _rank("-".join(parts[-3:]), machine) if filename.endswith(".whl") and len(parts) >= 5 else None


@functools.cache
def supports(requires_python: str | None, machine: Machine) -> bool:
    """Like uv, this heeds only lower limits: an upper one is a guess about Pythons that didn't exist yet."""
    try:
        limits = [limit for limit in SpecifierSet(requires_python or "") if limit.operator in (">", ">=", "~=", "==")]
    except InvalidSpecifier:
        return True
    return all(limit.contains(f"{machine.python}.0") for limit in limits)


def applies(marker: Marker | None, machine: Machine, extra: str = "") -> bool:
    try:
        return marker is None or marker.evaluate({**marker_values(machine), "extra": extra})
    except (UndefinedComparison, UndefinedEnvironmentName):
        return False


def marker_values(machine: Machine, patch: int = 0) -> dict[str, str]:
    windows_arch = {"x86_64": "AMD64", "arm64": "ARM64"}.get(machine.arch, machine.arch)
    return {
        **_MARKER_VALUES.get(machine.os, {}),
        "platform_machine": {"windows": windows_arch, "macos": machine.arch}.get(machine.os, _triplet_arch(machine)),
        "python_version": machine.python,
        "python_full_version": f"{machine.python}.{patch}",
        "implementation_version": f"{machine.python}.{patch}",
        "implementation_name": "cpython",
        "platform_python_implementation": "CPython",
    }


def uv_platform(machine: Machine) -> str:
    system = {"windows": "pc-windows-msvc", "macos": "apple-darwin"}.get(machine.os, f"manylinux_2_{_glibc(machine)}")
    return f"{_triplet_arch(machine)}-{system}"


def macos_release() -> int:
    """This Mac's release; for another computer, the oldest that torch's recent wheels serve."""
    return int(platform.mac_ver()[0].partition(".")[0] or _OLDEST_MACOS)


@functools.cache
def _rank(compressed: str, machine: Machine) -> int | None:
    known = ranks(machine)
    pythons, abis, systems = (part.split(".") for part in compressed.split("-"))
    named = (f"{python}-{abi}-{system}" for python in pythons for abi in abis for system in systems)
    return min((known[tag] for tag in named if tag in known), default=None)


def _platform_tags(machine: Machine) -> list[str]:
    if machine.os == "windows":
        return [_WINDOWS_TAGS.get(machine.arch, f"win_{machine.arch}")]
    if machine.os == "macos":
        return list(tags.mac_platforms((macos_release(), 0), machine.arch))
    minors = range(_glibc(machine), 4, -1)
    names = [name for minor in minors for name in (f"manylinux_2_{minor}", _MANYLINUX_ALIASES.get(minor)) if name]
    return [f"{name}_{_triplet_arch(machine)}" for name in (*names, "linux")]


def _glibc(machine: Machine) -> int:
    """The minor version, rounded down to one that uv can resolve for, so that both accept the same wheels."""
    minor = [*(machine.glibc or "").split("."), ""][1]
    actual = int(minor) if minor.isdecimal() else _USUAL_GLIBC
    return max((known for known in _UV_GLIBCS if known <= actual), default=_UV_GLIBCS[0])


def _triplet_arch(machine: Machine) -> str:
    return _TRIPLET_ARCHES.get(machine.arch, machine.arch)
