"""Versions as packages spell them. One that can't be parsed counts as 0, and so goes with nothing."""

from __future__ import annotations

import functools
from collections.abc import Iterable

from packaging.specifiers import Specifier
from packaging.version import InvalidVersion, Version

Series = tuple[int, ...]


@functools.cache
def parse(version: str) -> Version:
    """The version without its local tag; 0 if it is no version."""
    try:
        return Version(Version(version).public)
    except InvalidVersion:
        return Version("0")


def named_by(limit: Specifier) -> Version:
    """1.2 for `<1.2`, and for `==1.2.*` too."""
    return parse(limit.version.removesuffix(".*"))


@functools.cache
def major_minor(version: str) -> Series:
    return (*parse(version).release, 0)[:2]


def released_for(python: str, releases: Iterable[tuple[str, str, str]]) -> list[str]:
    """Of rows (version, first Python, last Python), the versions that this Python has."""
    return [
        version for version, first, last in releases if major_minor(first) <= major_minor(python) <= major_minor(last)
    ]
