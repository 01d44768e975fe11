"""Facts about the processor and the operating system."""

from __future__ import annotations

import contextlib
import os
import platform
import re
import struct
import sys
import sysconfig
from pathlib import Path

from rlsetup.model.machine import Machine, canonical_arch, canonical_os
from rlsetup.system import registry

_XSTATE_AVX = 1 << 2
_FILE_SYSTEM_KEY = r"SYSTEM\CurrentControlSet\Control\FileSystem"


def allows_long_paths() -> bool:
    return sys.platform != "win32" or registry.values(_FILE_SYSTEM_KEY).get("LongPathsEnabled") == "1"


def is_in_onedrive(path: Path) -> bool:
    roots = filter(None, map(os.environ.get, ("OneDrive", "OneDriveConsumer", "OneDriveCommercial")))
    return any(path.resolve().is_relative_to(Path(root).resolve()) for root in roots)


def has_avx(cpuinfo: Path = Path("/proc/cpuinfo")) -> bool | None:
    """None where that can't be told, or isn't a question, as on Arm."""
    if sys.platform == "win32":
        import ctypes

        with contextlib.suppress(AttributeError):
            features = ctypes.windll.kernel32.GetEnabledXStateFeatures()
            return bool(features & _XSTATE_AVX) if features else None
    with contextlib.suppress(OSError):
        if flags := re.search(r"^flags\s*:(.*)", cpuinfo.read_text("ascii", "replace"), re.MULTILINE):
            return "avx" in flags[1].split()
    return None


def is_wsl() -> bool:
    return sys.platform == "linux" and "microsoft" in platform.release().lower()


def own_python() -> Machine:
    built_for = sysconfig.get_platform().rpartition("-")[2]
    arch = "x86" if struct.calcsize("P") == 4 else canonical_arch(built_for) or canonical_arch(platform.machine())
    library, version = platform.libc_ver()
    return Machine(
        os=canonical_os(sys.platform) or sys.platform,
        arch=arch or built_for,
        python="{}.{}".format(*sys.version_info),
        glibc=version if library == "glibc" else None,
    )
