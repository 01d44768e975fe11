"""Which releases of a library have a name. `scripts/refresh_names.py` derives the tables from the releases."""

from __future__ import annotations

import bisect
import functools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rlsetup.components.names.successors import SUCCESSORS
from rlsetup.model.versions import parse

FOLDER = Path(__file__).parent


class Series(NamedTuple):
    """Releases that are taken to have the same names."""

    first: str
    last: str
    month: str


@dataclass(frozen=True)
class Library:
    package: str
    series: Sequence[Series]
    yanked: Sequence[str]
    changed: Mapping[str, Mapping[str, str]]
    """By the numbers of the series that have them, and then by their owner."""

    def number_of(self, version: str) -> int:
        """A pre-release goes with its final one, and a release beyond the table with the nearest."""
        release = parse(parse(version).base_version)
        return max(0, bisect.bisect_right(self.series, release, key=lambda one: parse(one.first)) - 1)

    def month_of(self, version: str) -> str:
        return self.series[self.number_of(version)].month

    def lifetime(self, name: str) -> Lifetime | None:
        """None if every release has the name, or none has, or it came and went with its module."""
        owner, last = split(name)
        runs = next((key for key, owners in self.changed.items() if last in owners.get(owner, "").split()), "")
        bounds = (map(int, run.split("-")) for run in runs.split())
        numbers = [number for start, end in bounds for number in range(start, end + 1)]
        return Lifetime(self, name, numbers) if numbers else None


@dataclass(frozen=True)
class Lifetime:
    library: Library
    name: str
    numbers: Sequence[int]

    def is_in(self, version: str | None) -> bool:
        """Without a version, the newest."""
        return (self.library.number_of(version) if version else len(self.library.series) - 1) in self.numbers

    def removal(self, version: str | None) -> tuple[str, str] | None:
        """The last release that has it and the first without, if it was gone by this one. None if it is yet to come."""
        series = self.library.series
        now = self.library.number_of(version) if version else len(series)
        ends = [number for number in self.numbers if number + 1 not in (*self.numbers, len(series)) and number < now]
        return (series[ends[-1]].last, series[ends[-1] + 1].first) if ends else None

    @property
    def since(self) -> str:
        return self.library.series[self.numbers[0]].first

    @property
    def successor(self) -> tuple[str, str] | None:
        """The word to replace in the code, and what to write for it."""
        known = SUCCESSORS.get(self.library.package, {})
        return next(((old, known[old]) for old in (self.name, split(self.name)[1]) if old in known), None)


@functools.cache
def library(module: str) -> Library | None:
    """By its import name or its package's."""
    path = FOLDER / f"{module.replace('_', '-')}.json"
    if not module.replace("-", "_").isidentifier() or path not in FOLDER.iterdir():
        return None
    table = json.loads(path.read_bytes())
    return Library(path.stem, [Series(*row.split()) for row in table["series"]], table["yanked"], table["names"])


def split(name: str) -> tuple[str, str]:
    """A name's owner and its last part. Those of the keyword `Class(name=)` are `Class()` and `name=`."""
    if name.endswith("=)"):
        function, _bracket, keyword = name.partition("(")
        return f"{function}()", keyword[:-1]
    owner, _dot, last = name.rpartition(".")
    return owner, last
