"""Read Windows' registry. A key that is missing or locked reads as empty, as do all keys on other systems."""

from __future__ import annotations

import contextlib
import sys
from typing import Literal

Hive = Literal["HKEY_LOCAL_MACHINE", "HKEY_CURRENT_USER"]


def subkeys(path: str, hive: Hive = "HKEY_LOCAL_MACHINE") -> list[str]:
    if sys.platform == "win32":
        import winreg

        access = winreg.KEY_READ | winreg.KEY_WOW64_64KEY
        with contextlib.suppress(OSError), winreg.OpenKey(getattr(winreg, hive), path, access=access) as key:
            return [winreg.EnumKey(key, index) for index in range(winreg.QueryInfoKey(key)[0])]
    return []


def values(path: str, hive: Hive = "HKEY_LOCAL_MACHINE") -> dict[str, str]:
    """As text; the key's default value is under the empty name."""
    if sys.platform == "win32":
        import winreg

        access = winreg.KEY_READ | winreg.KEY_WOW64_64KEY
        with contextlib.suppress(OSError), winreg.OpenKey(getattr(winreg, hive), path, access=access) as key:
            entries = (winreg.EnumValue(key, index) for index in range(winreg.QueryInfoKey(key)[1]))
            return {name: str(value) for name, value, _type in entries}
    return {}
