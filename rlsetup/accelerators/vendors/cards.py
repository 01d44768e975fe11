"""Which of a machine's display adapters a build of PyTorch can compute on."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli

from rlsetup.model.machine import Machine
from rlsetup.system.language import _

_UNNAMED = re.compile(r"\[\w{4}:(\w{4})\]")


@dataclass(frozen=True)
class Card:
    name: str
    accelerator: str
    supported: bool = False
    integrated: bool = False
    target: str = ""
    """AMD's name for its chip, such as gfx1100."""
    has_driver: bool = True

    @property
    def is_default(self) -> bool:
        """Integrated graphics are often no faster than the processor that they are a part of."""
        return self.supported and self.has_driver and not self.integrated

    def why_unused(self) -> str:
        if not self.supported:
            line = _("{gpu}: can draw MuJoCo's pictures, but rlsetup knows no build of PyTorch that supports it.")
        elif not self.has_driver:
            line = _("{gpu}: has no driver. Get it from {link}, and then add --accelerator {name}.")
        elif self.integrated:
            line = _("{gpu}: integrated graphics, often no faster than the CPU. To try it, add --accelerator {name}.")
        else:
            line = _("{gpu}: to train on it, add --accelerator {name}.")
        return line.format(gpu=self.name, name=self.accelerator, link=table()[self.accelerator]["drivers"])


@functools.cache
def table() -> dict[str, Any]:
    return tomli.loads(Path(__file__).with_name("vendors.toml").read_text("utf-8"))


def of(machine: Machine, accelerator: str | None = None) -> list[Card]:
    """The best first."""
    found = (card for name in machine.other_gpus for card in _identify(name, machine))
    wanted = (card for card in found if accelerator in (None, card.accelerator))
    return sorted(wanted, key=lambda card: (not card.supported, not card.has_driver, card.integrated))


def _identify(name: str, machine: Machine) -> Iterator[Card]:
    words = " ".join(re.sub(r"\((R|TM)\)|[®™]", " ", name.upper()).split())
    unnamed = _UNNAMED.search(name)
    device = dict(machine.device_ids).get(name) or (unnamed[1] if unnamed else "")
    has_builds = machine.os in ("windows", "linux") and machine.arch != "arm64"
    for accelerator, vendor in table().items():
        if re.search(vendor["in_name"], words):
            by_id = (row for row in vendor["cards"] if re.fullmatch(row["ids"], device))
            by_name = (row for row in vendor["cards"] if re.search(row["names"], words))
            row: dict[str, Any] = next(itertools.chain(by_id, by_name), {})
            # It is the driver that gives Windows a card's name.
            has_driver = not (unnamed and machine.os == "windows")
            supported = bool(row) and has_builds
            yield Card(name, accelerator, supported, row.get("integrated", False), row.get("target", ""), has_driver)
