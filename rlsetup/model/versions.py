"""Versions as packages spell them. One that can't be parsed counts as 0, and so goes with nothing."""

from __future__ import annotations

import functools

from packaging.version import InvalidVersion, Version

Series = tuple[int, ...]


@functools.cache
def parse(version: str) -> Version:
    """The version without its local tag; 0 if it is no version."""
    try:
        return Version(Version(version).public)
    except InvalidVersion:
        return Version("0")


@functools.cache
def major_minor(version: str) -> Series:
    return (*parse(version).release, 0)[:2]
