"""The files of a repository that say something of its environment. Data, venvs and caches are passed by."""

from __future__ import annotations

import collections
import contextlib
import itertools
import os
import re
import time
from collections.abc import Sequence
from pathlib import Path

from rlsetup.system import process

MOST_ENTRIES = 200_000
MOST_IN_ONE_FOLDER = 20_000

_SUFFIXES = (".py", ".ipynb", ".txt", ".in", ".toml", ".cfg", ".lock", ".yml", ".yaml", ".md", ".rst", ".sh")
_PASSED_BY = re.compile(r"\..*|__pycache__|site-packages|node_modules|build|dist|wandb|.*\.egg-info", re.IGNORECASE)
_MARKS_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
_BEFORE_GYM = 1_450_000_000
_GIT_SECONDS = 3


def files_in(root: Path) -> list[Path]:
    """The shallowest first, so that a limit costs the least telling ones. No link to a folder is followed."""
    found: list[Path] = []
    folders, budget = collections.deque([root]), MOST_ENTRIES
    while folders and budget > 0:
        folder = folders.popleft()
        listed = sorted(entries(folder), key=lambda entry: _natural(entry.name))
        budget -= len(listed)
        if folder != root and any(entry.name in _MARKS_AN_ENVIRONMENT for entry in listed):
            continue
        for entry in listed:
            if entry.is_dir(follow_symlinks=False) and not _PASSED_BY.fullmatch(entry.name):
                folders.append(Path(entry.path))
            elif entry.name.lower().endswith(_SUFFIXES) and entry.is_file():
                found.append(Path(entry.path))
    return found


def _natural(name: str) -> str:
    """Chapter 2 before chapter 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(8), name.lower())


def last_changed(root: Path, files: Sequence[Path]) -> str | None:
    """The month of their last commit. A downloaded archive has no history, but dates its files by that commit."""
    stamp = (
        _committed(root, files) if (root / ".git").exists() else max((one.stat().st_mtime for one in files), default=0)
    )
    return time.strftime("%Y-%m", time.gmtime(stamp)) if _BEFORE_GYM < stamp <= time.time() else None


def _committed(root: Path, files: Sequence[Path]) -> float:
    """`rev-list` starts no program that the repository's settings name."""
    from rlsetup.indexes import vcs  # It brings the HTTP client, which `explain` has no time for.

    if not (git := vcs.git()):
        return 0
    argv: process.Argv = [git, "-C", root, "--literal-pathspecs", "rev-list", "-1", "--timestamp", "HEAD", "--", *files]
    outcome = process.run(argv, deadline=_GIT_SECONDS, env={"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""})
    return float(stamp[0]) if (stamp := re.match(r"\d+", outcome.stdout)) else 0


def entries(folder: Path) -> list[os.DirEntry[str]]:
    with contextlib.suppress(OSError), os.scandir(folder) as listing:
        return list(itertools.islice(listing, MOST_IN_ONE_FOLDER))
    return []
