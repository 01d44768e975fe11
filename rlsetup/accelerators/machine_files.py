"""Machine files: the `machine` object of `doctor --json`, with which one computer plans for another."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, get_args

from rlsetup.accelerators.cuda import gpus
from rlsetup.accelerators.vendors import cards
from rlsetup.model.machine import DriverState, Gpu, Machine, canonical_arch, canonical_os, parse_capability
from rlsetup.system import redaction, textfiles
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

_T = TypeVar("_T")
_EXAMPLE = (
    '{"os": "windows", "arch": "x86_64", "python": "3.11", "driver": "552.22", '
    '"gpus": [{"name": "NVIDIA GeForce RTX 3060", "compute_capability": "8.6"}]}'
)
_MOST_GPUS = 64


class _Invalid(Exception):
    """What is wrong with the content, in words."""


def to_json(machine: Machine) -> dict[str, object]:
    return {
        "os": machine.os,
        "arch": machine.arch,
        "python": machine.python,
        "driver": machine.driver,
        "gpus": [
            {
                "name": gpu.name,
                "compute_capability": "{}.{}".format(*gpu.capability) if gpu.capability else None,
                "visible": gpu.visible,
            }
            for gpu in machine.gpus
        ],
        "driver_state": machine.driver_state,
        "driver_error": machine.driver_error,
        "driver_cuda": machine.driver_cuda,
        "toolkit": machine.toolkit,
        "other_gpus": list(machine.other_gpus),
        "device_ids": dict(machine.device_ids),
        "absent_gpus": list(machine.absent_gpus),
        "avx": machine.avx,
        "wsl": machine.wsl,
        "glibc": machine.glibc,
    }


def load(path: Path) -> Machine:
    """Read a machine file, or the whole output of `doctor --json`, of at most 1 MB."""
    try:
        return _machine(_parse(textfiles.read(path)))
    except _Invalid as error:
        message = _("{path} is not a machine file: {reason}").format(path=path, reason=error)
        hint = _("Save the output of `rlsetup doctor --json` on that computer, or write one like this: {example}")
        raise BadInput(message, hint.format(example=_EXAMPLE)) from None


def _parse(text: str) -> dict[str, Any]:
    try:
        # Numbers stay text, or an unquoted Python 3.10 would become 3.1.
        content = json.loads(text, parse_float=str, parse_int=str)
    except json.JSONDecodeError as error:
        raise _Invalid(_("line {line} is not JSON ({why}).").format(line=error.lineno, why=error.msg)) from None
    except RecursionError:
        content = None
    if isinstance(content, dict) and "machine" in content:
        content = content["machine"]
    if not isinstance(content, dict):
        raise _Invalid(_("it holds no JSON object that describes a machine."))
    return content


def _machine(fields: dict[str, Any]) -> Machine:
    machine = Machine(
        os=_required(fields, "os", canonical_os, "windows, linux, macos"),
        arch=_required(fields, "arch", canonical_arch, "x86_64, arm64, x86"),
        python=_required(fields, "python", _matching(r"(3\.[0-9]{1,2})(?:\.[0-9]+)?"), "3.11"),
        driver=_optional(fields, "driver", _matching(r"([0-9]{3,4}(?:\.[0-9]{1,3}){0,2})"), "552.22"),
        gpus=_gpus(fields),
        other_gpus=tuple(map(_plain, _list(fields, "other_gpus"))),
        device_ids=_device_ids(fields),
        absent_gpus=tuple(map(_plain, _list(fields, "absent_gpus"))),
        driver_error=_optional(fields, "driver_error", _plain, "NVML error 9") or "",
        avx=_flag(fields, "avx"),
        wsl=bool(_flag(fields, "wsl")),
        glibc=_optional(fields, "glibc", _major_minor, "2.35"),
        toolkit=_optional(fields, "toolkit", _major_minor, "12.4"),
        driver_cuda=_optional(fields, "driver_cuda", _major_minor, "12.4"),
    )
    # Whoever writes the file by hand lists any card under "gpus".
    others = tuple(gpu.name for gpu in machine.gpus if cards.of(replace(machine, other_gpus=(gpu.name,))))
    nvidias = tuple(gpu for gpu in machine.gpus if gpu.name not in others)
    machine = replace(machine, gpus=nvidias, other_gpus=(*machine.other_gpus, *others))
    if nvidias and "driver" not in fields:
        raise _missing("driver")
    states: dict[str, DriverState] = {state: state for state in get_args(DriverState)}
    # The other states follow from the GPUs and the driver, so they stay true when someone edits those.
    if _optional(fields, "driver_state", states.get, ", ".join(states)) == "failed":
        return replace(machine, driver_state="failed")
    return replace(machine, driver_state="no-gpu" if not machine.gpus else "ok" if machine.driver else "no-driver")


def _gpus(fields: dict[str, Any]) -> tuple[Gpu, ...]:
    # Taking a misspelt field for "no GPU" would plan a CPU build in silence.
    if "gpus" not in fields:
        raise _missing("gpus")
    entries = _list(fields, "gpus")
    if len(entries) > _MOST_GPUS:
        raise _Invalid(_("it lists more than {limit} GPUs.").format(limit=_MOST_GPUS))
    return tuple(map(_gpu, entries))


def _gpu(fields: object) -> Gpu:
    if not isinstance(fields, dict):
        raise _wrong("gpus", fields, '[{"name": "NVIDIA GeForce RTX 3060"}]')
    name = _required(fields, "name", _plain, "NVIDIA GeForce RTX 3060")
    capability = _optional(fields, "compute_capability", parse_capability, "8.6")
    return Gpu(name, capability or gpus.capability_of(name), _flag(fields, "visible") is not False)


def _device_ids(fields: dict[str, Any]) -> tuple[tuple[str, str], ...]:
    ids = fields.get("device_ids") or {}
    if not isinstance(ids, dict):
        raise _wrong("device_ids", ids, '{"AMD Radeon(TM) Graphics": "15bf"}')
    return tuple((_plain(name), _required(ids, name, _matching("([0-9a-fA-F]{4})"), "15bf").lower()) for name in ids)


def _required(fields: dict[str, Any], name: str, read: Callable[[str], _T | None], example: str) -> _T:
    if (value := _optional(fields, name, read, example)) is None:
        raise _missing(name)
    return value


def _optional(fields: dict[str, Any], name: str, read: Callable[[str], _T | None], example: str) -> _T | None:
    text = fields.get(name)
    if text in (None, ""):
        return None
    if not isinstance(text, str) or (value := read(text.strip())) is None:
        raise _wrong(name, text, example)
    return value


def _flag(fields: dict[str, Any], name: str) -> bool | None:
    value = fields.get(name)
    if value is None or isinstance(value, bool):
        return value
    raise _wrong(name, value, "true, false")


def _list(fields: dict[str, Any], name: str) -> list[Any]:
    value = fields.get(name)
    if value is None or isinstance(value, list):
        return value or []
    raise _wrong(name, value, "[]")


def _matching(pattern: str) -> Callable[[str], str | None]:
    return lambda text: match[1] if (match := re.fullmatch(pattern, text)) else None


def _major_minor(text: str) -> str | None:
    return _matching(r"([0-9]{1,3}\.[0-9]{1,3})(?:\.[0-9]+)*")(text)


def _plain(text: object) -> str:
    return " ".join(redaction.without_escapes(str(text)).split())[:500]


def _missing(name: str) -> _Invalid:
    return _Invalid(_('the field "{name}" is missing.').format(name=name))


def _wrong(name: str, value: object, example: str) -> _Invalid:
    message = _('"{name}" is {value}, but should be like: {example}')
    return _Invalid(message.format(name=name, value=json.dumps(value, ensure_ascii=False)[:80], example=example))
