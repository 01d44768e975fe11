"""On Linux the loader names the library itself. What remains is to say where it comes from."""

from __future__ import annotations

import contextlib
import platform
import re
from dataclasses import dataclass
from pathlib import Path

from rlsetup.doctor import integrity
from rlsetup.doctor.dlls.cures import BUILT_FOR_ONE_TORCH
from rlsetup.doctor.dlls.symptoms import ImportFailure
from rlsetup.doctor.integrity import Damage, Records
from rlsetup.model.findings import Finding
from rlsetup.model.remedies import Reinstall, Replan
from rlsetup.system.language import _

_NOT_FOUND = re.compile(r"([^\s:'\"]{1,1000}): cannot open shared object file")
_NO_SYMBOL = re.compile(r"(/[^:\n]{1,1000}): undefined symbol: (\S+)")
_NO_VERSION = re.compile(r"(/[^:\n]{1,1000}): version [`'](\S+)' not found")
_BAD_FILE = re.compile(r"(/[^:\n]{1,1000}): (file too short|invalid ELF header|wrong ELF class)")

_INSTALLERS = {
    "debian": ("sudo", "apt-get", "install"),
    "fedora": ("sudo", "dnf", "install"),
    "arch": ("sudo", "pacman", "-S"),
}
# The package on each of those families, in their order.
_SYSTEM_PACKAGES = {
    "libEGL": ("libegl1", "libglvnd-egl", "libglvnd"),
    "libGL": ("libgl1", "libglvnd-glx", "libglvnd"),
    "libGLX": ("libglx0", "libglvnd-glx", "libglvnd"),
    "libOpenGL": ("libopengl0", "libglvnd-opengl", "libglvnd"),
    "libOSMesa": ("libosmesa6", "mesa-libOSMesa", "mesa"),
    "libX11": ("libx11-6", "libX11", "libx11"),
    "libatomic": ("libatomic1", "libatomic", "gcc-libs"),
    "libgcc_s": ("libgcc-s1", "libgcc", "gcc-libs"),
    "libgfortran": ("libgfortran5", "libgfortran", "gcc-libs"),
    "libglfw": ("libglfw3", "glfw", "glfw"),
    "libglib-2.0": ("libglib2.0-0", "glib2", "glib2"),
    "libgomp": ("libgomp1", "libgomp", "gcc-libs"),
    "libnuma": ("libnuma1", "numactl-libs", "numactl"),
    "libopenblas": ("libopenblas0", "openblas-serial", "openblas"),
    "libstdc++": ("libstdc++6", "libstdc++", "gcc-libs"),
    "libxcb": ("libxcb1", "libxcb", "libxcb"),
    "libz": ("zlib1g", "zlib", "zlib"),
}
_FILE_SEARCHES = {"debian": ("apt-file", "search"), "fedora": ("dnf", "provides"), "arch": ("pacman", "-F")}


@dataclass(frozen=True)
class Complaint:
    """What the loader said about one library, and what the packages' records say about it."""

    id: str
    library: Path
    detail: str = ""
    owner: str | None = None
    damage: Damage | None = None
    family: str = "debian"


def gather(failure: ImportFailure, records: Records) -> Complaint | None:
    said = "\n".join([failure.message, failure.traceback, failure.stderr])
    if found := _NOT_FOUND.search(said):
        library = Path(found[1])
        return Complaint("dll-missing", library, damage=records.lost(library.name), family=_family())
    for id, pattern in (
        ("dll-wrong-arch", _BAD_FILE),
        ("dll-wrong-version", _NO_SYMBOL),
        ("dll-wrong-version", _NO_VERSION),
    ):
        if found := pattern.search(said):
            library, owner = Path(found[1]), records.owner(Path(found[1]))
            detail = found[0].removeprefix(f"{found[1]}: ")
            return Complaint(id, library, detail, owner.name if owner else None, records.damage_to(library))
    return None


def judge(failure: ImportFailure, complaint: Complaint) -> Finding:
    names = [failure.module, *([failure.extension.name] if failure.extension else []), complaint.library.name]
    summary = f"{' -> '.join(dict.fromkeys(names))}: {complaint.detail or _('not found')}"
    id, area, evidence = complaint.id, failure.area, (str(complaint.library),) if complaint.detail else ()
    if damage := complaint.damage:
        advice, remedy = integrity.reinstall_advice([damage.package]), Reinstall((damage.package,))
        return Finding(id, area, "fail", summary, (str(damage.path),), advice, remedy=remedy)
    if id == "dll-missing":
        return Finding(id, area, "fail", summary, evidence, *_where_to_get(complaint.library.name, complaint.family))
    if id == "dll-wrong-version" and complaint.owner in BUILT_FOR_ONE_TORCH:
        advice = _("{package} was built for another release of {other}. Install a pair that matches.")
        advice, id = advice.format(package=complaint.owner, other="torch"), BUILT_FOR_ONE_TORCH[complaint.owner]
        return Finding(id, area, "fail", summary, evidence, advice, remedy=Replan((complaint.owner,)))
    advice = _("A library of another version or kind was loaded. Clear LD_LIBRARY_PATH and LD_PRELOAD, or update it.")
    return Finding(id, area, "fail", summary, evidence, advice)


def _where_to_get(name: str, family: str) -> tuple[str, tuple[tuple[str, ...], ...]]:
    stem = name.partition(".so")[0]
    if stem in ("libcuda", "libnvidia-ml"):
        return _("It comes with NVIDIA's driver: https://www.nvidia.com/drivers"), ()
    if stem not in _SYSTEM_PACKAGES:
        advice = _("No Python package here has {name}. Find the system package that does:").format(name=name)
        return advice, ((*_FILE_SEARCHES[family], name),)
    package = dict(zip(_INSTALLERS, _SYSTEM_PACKAGES[stem], strict=True))[family]
    return _("It comes with the system package {package}:").format(package=package), ((*_INSTALLERS[family], package),)


def _family() -> str:
    names: list[str] = []
    with contextlib.suppress(OSError):
        release = platform.freedesktop_os_release()
        names = [release["ID"], *release.get("ID_LIKE", "").split()]
    return next((name for name in names if name in _INSTALLERS), "debian")
