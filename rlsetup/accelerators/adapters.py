"""The display adapters that the system knows of, with or without a driver: Windows' registry or Linux's PCI list."""

from __future__ import annotations

import contextlib
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from rlsetup.system import registry

_MAKERS = {"10de": "NVIDIA", "1002": "AMD", "8086": "Intel"}
_MAKER_IN_NAME = {"NVIDIA": "nvidia", "AMD": "amd|radeon|advanced micro", "Intel": "intel"}
_DISPLAY_CLASS = "{4d36e968-e325-11ce-bfc1-08002be10318}"
_CONTROL_SET = r"SYSTEM\CurrentControlSet"
_PCI_IDS = ("usr/share/hwdata/pci.ids", "usr/share/misc/pci.ids")
_NO_SUCH_DEVICE = 0x0D


@dataclass(frozen=True)
class Adapter:
    """`driver` is the version of NVIDIA's driver, if that is what runs this adapter."""

    maker: str
    name: str
    driver: str | None = None
    present: bool = True
    """False for a card that is switched off, as in a laptop's Eco mode, or has been removed."""
    device_id: str = ""


def find() -> tuple[Adapter, ...]:
    """Those from NVIDIA, AMD and Intel."""
    return tuple(in_registry() if sys.platform == "win32" else on_pci_bus())


def on_pci_bus(root: Path = Path("/")) -> Iterator[Adapter]:
    for device in sorted(root.glob("sys/bus/pci/devices/*")):
        kind, vendor, model = (_read(device / name).removeprefix("0x") for name in ("class", "vendor", "device"))
        if kind.startswith("03") and vendor in _MAKERS:
            driver = _read(root / "sys/module/nvidia/version") if _MAKERS[vendor] == "NVIDIA" else ""
            yield Adapter(_MAKERS[vendor], _pci_name(root, vendor, model), driver or None, device_id=model)


def in_registry(control_set: str = _CONTROL_SET) -> Iterator[Adapter]:
    """Adapters with their maker's driver, then those that Windows runs with its basic one or not at all."""
    drivers = rf"{control_set}\Control\Class\{_DISPLAY_CLASS}"
    installed = {
        rf"{_DISPLAY_CLASS}\{number}": adapter
        for number in registry.subkeys(drivers)
        if (adapter := _driver_entry(registry.values(rf"{drivers}\{number}")))
    }
    bare = []
    for instance, values in _pci_displays(control_set):
        entry = values.get("Driver", "").lower()
        # The registry remembers every card that was ever plugged in.
        if not _is_plugged_in(instance):
            installed |= {entry: replace(installed[entry], present=False)} if entry in installed else {}
        elif entry not in installed and (ids := re.search(r"ven_(\w{4})&dev_(\w{4})", instance.lower())):
            bare += [Adapter(_MAKERS[ids[1]], _unnamed(ids[1], ids[2]))] if ids[1] in _MAKERS else []
    yield from (*installed.values(), *bare)


def nvidia_version(windows_version: str) -> str | None:
    """NVIDIA's number is the last five digits of Windows': 32.0.15.8157 is 581.57."""
    match = re.fullmatch(r"\d+\.\d+\.\d*(\d)\.(\d{1,4})", windows_version)
    if not match:
        return None
    digits = match[1] + match[2].zfill(4)
    return f"{digits[:3]}.{digits[3:]}"


def _driver_entry(values: dict[str, str]) -> Adapter | None:
    name = values.get("DriverDesc", "")
    words = f"{name} {values.get('ProviderName', '')}"
    maker = next((maker for maker, pattern in _MAKER_IN_NAME.items() if re.search(pattern, words, re.I)), None)
    if not name or not maker:
        return None
    driver = nvidia_version(values.get("DriverVersion", "")) if maker == "NVIDIA" else None
    device = re.search(r"dev_(\w{4})", values.get("MatchingDeviceId", "").lower())
    return Adapter(maker, name, driver, device_id=device[1] if device else "")


def _pci_displays(control_set: str) -> Iterator[tuple[str, dict[str, str]]]:
    for device in registry.subkeys(rf"{control_set}\Enum\PCI"):
        for copy in registry.subkeys(rf"{control_set}\Enum\PCI\{device}"):
            instance = rf"PCI\{device}\{copy}"
            values = registry.values(rf"{control_set}\Enum\{instance}")
            identity = " ".join(values.get(name, "") for name in ("HardwareID", "CompatibleIDs", "ClassGUID")).lower()
            if "cc_03" in identity or _DISPLAY_CLASS in identity:
                yield instance, values


def _is_plugged_in(instance: str) -> bool:
    if sys.platform == "win32":
        import ctypes

        status = ctypes.windll.cfgmgr32.CM_Locate_DevNodeW(ctypes.byref(ctypes.c_ulong()), instance, 0)
        return bool(status != _NO_SUCH_DEVICE)
    return True


def _pci_name(root: Path, vendor: str, model: str) -> str:
    """From the PCI ID list, where an entry reads like `GA106 [GeForce RTX 3060]`."""
    listing = next(filter(None, (_read(root / path) for path in _PCI_IDS)), "")
    section = re.search(rf"^{vendor}  .*\n((?:[\t#].*\n?)*)", listing, re.MULTILINE)
    entry = section and re.search(rf"^\t{re.escape(model)}  (?:.*\[(.+)\]|(.+))$", section[1], re.MULTILINE)
    return f"{_MAKERS[vendor]} {entry[1] or entry[2]}" if entry else _unnamed(vendor, model)


def _unnamed(vendor: str, model: str) -> str:
    return f"{_MAKERS[vendor]} GPU [{vendor}:{model}]"


def _read(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text(encoding="utf-8", errors="replace").strip()
    return ""
