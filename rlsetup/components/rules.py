"""What no package's metadata tells: which releases old code needs, what goes with them, and what can't be had.

The facts stand in `rules.toml`, a library's own beside it, each with its source.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomli
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Rule:
    """It applies where the code has one of `code` or `tasks`, if it names any, and `beside` is installed, if given."""

    code: Sequence[str] = ()
    """Names as `rlsetup.projects.code` spells them."""
    tasks: str = ""
    """A pattern of ids."""
    beside: str = ""
    """Requirements that must all be met, with `|` between alternatives."""
    os: str = ""
    limits: Sequence[str] = ()
    """These overrule the project's pins. One on `python` limits the Python."""
    suits: Sequence[str] = ()
    """These give way to its pins."""
    cause: str = ""
    """Why, where a package limits itself."""
    brings: Sequence[str] = ()
    bridge: str = ""
    renumbered: str = ""
    """The number that these tasks have in a release outside `limits`."""
    impossible: str = ""
    """Why these tasks can't be had."""
    needs_gpu: bool = False

    def neighbours(self, versions: Mapping[str, Version]) -> list[str]:
        """The packages of the first alternative of `beside` that these releases meet."""
        for group in _alternatives(self.beside):
            if all(name in versions and specifier.contains(versions[name], True) for name, specifier in group):
                return [name for name, _specifier in group]
        return []

    def suits_the_place(self, os: str, versions: Mapping[str, Version]) -> bool:
        return self.os in ("", os) and (not self.beside or bool(self.neighbours(versions)))


@dataclass(frozen=True)
class Replacement:
    """Packages that aren't installed as they are named."""

    names: str
    """A pattern."""
    reason: str
    by: str = ""
    """What is installed in their place. Without it they are left out."""
    address: str = ""
    """A pattern. It applies to a requirement from this repository, whatever name that is given."""
    os: str = ""
    below: str = ""
    """It applies only if the project pins an earlier release than this, or its code has one of `code`."""
    code: Sequence[str] = ()
    harmless: bool = False
    """Whatever names them works without them."""


@dataclass(frozen=True)
class History:
    """Months as YYYY-MM, by version."""

    breaks: Mapping[str, str] = field(default_factory=dict)
    """Releases that code from before them often fails with."""
    releases: Mapping[str, str] = field(default_factory=dict)
    """Others, which only serve to date a pin."""
    last_used: Sequence[str] = ()
    """Code that imports it is no later than the first of these that nothing contradicts."""
    simulates: bool = False
    """Another release can give other returns."""


@functools.cache
def rules() -> list[Rule]:
    """Where two contradict each other, the earlier wins."""
    return [Rule(**table) for file in _files() for table in file.get("rule", ())]


@functools.cache
def replacements() -> list[Replacement]:
    return [Replacement(**table) for file in _files() for table in file.get("replacement", ())]


@functools.cache
def histories() -> dict[str, History]:
    return {name: History(**table) for file in _files() for name, table in file.get("history", {}).items()}


def history(name: str) -> History:
    return histories().get(name, History())


def overrides() -> list[str]:
    """These take the place of what packages declare for the same name."""
    return [line for file in _files() for line in file.get("overrides", ())]


@functools.cache
def _alternatives(beside: str) -> list[list[tuple[str, SpecifierSet]]]:
    return [[(one.name, one.specifier) for one in map(Requirement, group.split())] for group in beside.split("|")]


def replacement_of(name: str | None, os: str | None = None) -> Replacement | None:
    """The rule that keeps this package from being installed under its name, wherever it comes from."""
    unconditional = (one for one in replacements() if not (one.address or one.below) and one.os in ("", os or one.os))
    return next((one for one in unconditional if re.fullmatch(one.names, name or "")), None)


def registrar_of(id: str) -> str | None:
    """The module whose import registers this task."""
    tables = (file.get("registrars", {}) for file in _files())
    return next((module for table in tables for module, ids in table.items() if re.match(ids, id)), None)


def is_known_task(id: str) -> bool:
    return any(rule.tasks and not rule.impossible and re.fullmatch(rule.tasks, id) for rule in rules())


def texts() -> Iterator[str]:
    """To be translated."""
    yield from (text for rule in rules() for text in (rule.cause, rule.impossible))
    yield from (replacement.reason for replacement in replacements())


@functools.cache
def _files() -> list[dict[str, Any]]:
    paths = [*sorted(_HERE.glob("*/rules.toml")), _HERE / "rules.toml"]
    return [tomli.loads(path.read_text("utf-8")) for path in paths]
