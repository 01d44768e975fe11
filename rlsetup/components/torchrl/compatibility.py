"""Which releases of torch, tensordict and Gymnasium each TorchRL goes with."""

from __future__ import annotations

import functools
from dataclasses import dataclass

from rlsetup.model.versions import major_minor, parse

NIGHTLY = {"torchrl": "torchrl-nightly", "tensordict": "tensordict-nightly"}


@dataclass(frozen=True)
class TorchRL:
    """A release, the tensordict it was tried with, and the torch series that its compiled extension links to."""

    version: str
    tensordict: str
    links_to: tuple[str, ...]
    oldest_torch: str
    pythons: tuple[str, str]
    oldest_tensordict: str = "0"


# Source: the wheels' metadata, and the imports of each Windows extension compared with torch's exports.
TABLE = (
    TorchRL("0.0.4", "0.0.2b0", ("1.13", "2.0"), "1.13", ("3.7", "3.10")),
    TorchRL("0.0.5", "0.0.3", ("1.13", "2.0"), "1.13", ("3.7", "3.10")),
    TorchRL("0.1.1", "0.1.2", ("2.0",), "2.0", ("3.7", "3.10")),
    TorchRL("0.2.1", "0.2.1", ("2.1",), "2.1", ("3.8", "3.11")),
    TorchRL("0.3.1", "0.3.1", ("2.2", "2.3"), "2.1", ("3.8", "3.11")),
    TorchRL("0.4.0", "0.4.0", ("2.3",), "2.3", ("3.8", "3.11")),
    TorchRL("0.5.0", "0.5.0", ("2.4",), "2.3", ("3.8", "3.12")),
    TorchRL("0.6.0", "0.6.1", ("2.5",), "2.5", ("3.9", "3.12")),
    TorchRL("0.7.2", "0.7.2", ("2.6",), "2.6", ("3.9", "3.13")),
    TorchRL("0.8.1", "0.8.3", ("2.7",), "2.1", ("3.9", "3.13")),
    TorchRL("0.9.2", "0.9.1", ("2.8", "2.9"), "2.1", ("3.9", "3.13")),
    TorchRL("0.10.1", "0.10.0", ("2.8", "2.9"), "2.1", ("3.9", "3.13")),
    TorchRL("0.11.0", "0.11.0", ("2.8", "2.9"), "2.1", ("3.10", "3.14")),
    TorchRL("0.11.1", "0.11.0", ("2.10",), "2.1", ("3.10", "3.14")),
    TorchRL("0.12.0", "0.12.4", ("2.10",), "2.1", ("3.10", "3.14")),
    TorchRL("0.13.3", "0.13.0", ("2.11", "2.12"), "2.1", ("3.10", "3.14")),
    TorchRL("0.14.1", "0.14.3", ("2.14", "2.15", "2.16"), "2.1", ("3.10", "3.14")),
    TorchRL("0.15.0", "0.15.7", ("2.14", "2.15", "2.16"), "2.11", ("3.10", "3.14"), oldest_tensordict="0.15.2"),
)
RELEASES = {
    "torchrl": tuple((row.version, *row.pythons) for row in TABLE),
    "tensordict": tuple((row.tensordict, *row.pythons) for row in TABLE),
    "torchrl-nightly": (("2026.10.27", *TABLE[-1].pythons),),
    "tensordict-nightly": (("2026.10.26", *TABLE[-1].pythons),),
}
# Before this, TorchRL doesn't even import without its extension.
_OPTIONAL_EXTENSION = "0.2.1"
# Nightlies are numbered by date.
_FIRST_DATE = (2022,)


@functools.cache
def torchrl_row(torchrl: str) -> TorchRL:
    """The table's row for this release, else the nearest of its series, else the nearest of all."""
    rows = [row for row in TABLE if major_minor(row.version) == major_minor(torchrl)] or list(TABLE)
    return next((row for row in rows if parse(row.version) >= parse(torchrl)), rows[-1])


@functools.cache
def extension_loads(torchrl: str, torch: str) -> bool | None:
    """Whether TorchRL's compiled extension links to this torch; None if either is too new to tell."""
    linked = [major_minor(name) for name in torchrl_row(torchrl).links_to]
    newest = major_minor(TABLE[-1].links_to[-1])
    if major_minor(torch) > newest:
        return None if newest in linked else False
    if major_minor(torch) not in linked:
        return False
    return None if major_minor(torchrl) > major_minor(TABLE[-1].version) else True


@functools.cache
def torchrl_accepts_torch(torchrl: str, torch: str) -> bool:
    """Whether the two can train together, if perhaps without the extension."""
    if parse(torchrl) < parse(_OPTIONAL_EXTENSION):
        return bool(extension_loads(torchrl, torch))
    return major_minor(torch) >= major_minor(torchrl_row(torchrl).oldest_torch)


def torchrl_accepts_tensordict(torchrl: str, tensordict: str) -> bool:
    """They are released in step, although TorchRL declares no upper limit up to 0.7."""
    if major_minor(torchrl) >= _FIRST_DATE or major_minor(tensordict) >= _FIRST_DATE:
        return min(major_minor(torchrl), major_minor(tensordict)) >= _FIRST_DATE
    row = torchrl_row(torchrl)
    if major_minor(torchrl) == (0, 0):
        return parse(tensordict) == parse(row.tensordict)
    return major_minor(tensordict) == major_minor(torchrl) and parse(tensordict) >= parse(row.oldest_tensordict)


def gymnasium_limits(torchrl: str) -> str:
    """The releases of Gymnasium to install beside this TorchRL. Source: torchrl/envs/libs/gym.py."""
    return ">=0.29.1,<1" if major_minor(torchrl) < (0, 8) else ">=1.1"


def torchrl_accepts_gymnasium(torchrl: str, gymnasium: str) -> bool:
    """TorchRL refuses Gymnasium 1.0, and before 0.8 the later releases too."""
    if major_minor(gymnasium) < (1, 0):
        return major_minor(gymnasium) >= (0, 26)
    return major_minor(gymnasium) > (1, 0) and major_minor(torchrl) >= (0, 8)
