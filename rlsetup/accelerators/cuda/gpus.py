"""What the driver doesn't say of a card: its capability by name, and whether CUDA_VISIBLE_DEVICES hides it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from rlsetup.model.machine import Gpu

# The first match wins, so exceptions come before their families. Where one name covers several chips, the oldest is
# given. Source: the PCI ID list for the chips, and developer.nvidia.com/cuda-gpus for their capabilities.
_NAMES = (
    ((12, 1), r"GB10"),
    ((12, 0), r"RTX PRO \d+|RTX 50[5-9]0"),
    ((10, 3), r"G?B300"),
    ((10, 0), r"G?B[12]00"),
    ((9, 0), r"G?H(100|200|800|20)"),
    ((8, 9), r"RTX 40[5-9]0|RTX 3050 A|RTX \d+ (SFF )?ADA|L(2|4|20|40)"),
    ((8, 6), r"RTX 30[5-9]0|RTX 2050|MX ?570|RTX A\d+|A(2|10|16|40)"),
    ((8, 0), r"A(100|800|30)"),
    ((7, 5), r"GTX 16\d0|RTX 20[6-8]0|TITAN RTX|MX ?[45]50|QUADRO RTX \d+|T(4|10|\d{3,4})"),
    ((7, 0), r"TITAN V|G?V100"),
    ((6, 0), r"G?P100"),
    ((6, 1), r"GTX? 10\d0|TITAN XP|TITAN X PASCAL|NVIDIA TITAN X|MX ?(150|[23]\d0)|P(4|6|40|10[246]|\d{3,4})"),
    ((5, 0), r"GTX (745|750|850M|9[56]0[MA])|(8[34]0|9[34]0|945)[MA]|9[234]0MX|MX ?1[13]0"),
    ((5, 0), r"K(620|1200|2200)|M(10|[56]\d0|1000M|1200|2000M)"),
    ((5, 2), r"GTX 9\d[05]|TITAN X|M(4|6|40|60|[2-6]\d00)"),
    ((3, 7), r"K80"),
    ((2, 1), r"GTX? ?[45]\d[05]|GT 6[12]0|(610|710|820)M|QUADRO (600|[2456]000)"),
    ((3, 5), r"GT 7[123]0(?!M)|9[12]0M|GTX 780(?!M)|TITAN|K(510M|610M|5200|6000|20|40)"),
    ((3, 0), r"GTX? [678]\d[05]|K(10|\d{3,4})"),
)


def capability_of(name: str) -> tuple[int, int] | None:
    words = " ".join(re.findall(r"[A-Z0-9]+", name.upper()))
    words = re.sub(r"\b(RTX|GTX|GT)(?=\d)", r"\1 ", words)
    matching = (capability for capability, pattern in _NAMES if re.search(rf"\b(?:{pattern})(?!\d)", words))
    return next(matching, None)


def marked(gpus: Sequence[Gpu], uuids: Sequence[str], variables: Mapping[str, str]) -> tuple[Gpu, ...]:
    """`gpus` and `uuids` are in PCI order."""
    setting = variables.get("CUDA_VISIBLE_DEVICES")
    # A MIG instance's name doesn't tell which card it is a part of.
    if setting is None or setting.startswith("MIG-"):
        return tuple(gpus)
    numbered = list(range(len(gpus)))
    if gpus and variables.get("CUDA_DEVICE_ORDER") != "PCI_BUS_ID":
        # By default CUDA gives the number 0 to the fastest card, which is taken to be the newest.
        fastest = max(numbered, key=lambda place: gpus[place].capability or (0, 0))
        numbered.sort(key=lambda place: place != fastest)
    shown = set()
    for entry in setting.split(","):
        # As in CUDA, the first entry that names no GPU ends the list.
        if (place := _place(entry.strip(), numbered, uuids)) is None:
            break
        shown.add(place)
    return tuple(replace(gpu, visible=place in shown) for place, gpu in enumerate(gpus))


def _place(entry: str, numbered: list[int], uuids: Sequence[str]) -> int | None:
    if entry.startswith("GPU-"):
        matches = [place for place, uuid in enumerate(uuids) if uuid.startswith(entry)]
        return matches[0] if len(matches) == 1 else None
    return {str(number): place for number, place in enumerate(numbered)}.get(entry)
