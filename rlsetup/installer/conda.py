"""Named conda environments, and removing what conda installed: its own `remove` can't be undone offline."""

from __future__ import annotations

import json
import os
import shutil
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rlsetup.environment.packages import Distribution
from rlsetup.system import process, state
from rlsetup.system.errors import BadInput, Problem
from rlsetup.system.language import _

_QUESTION_SECONDS = 120
_CREATE_SECONDS = 3600
_BASE_NAMES = ("base", "root")
# They hold torch's libraries or steer conda's choice of build, and have no Python metadata to be found by.
_PARTS_OF_TORCH = ("pytorch", "libtorch", "pytorch-cpu", "pytorch-gpu", "pytorch-cuda", "pytorch-mutex", "cpuonly")


@dataclass(frozen=True)
class Conda:
    program: Path

    @classmethod
    def find(cls) -> Conda:
        """The one that set up this shell, else the first on PATH."""
        names = (os.environ.get("CONDA_EXE"), os.environ.get("MAMBA_EXE"), "conda", "mamba", "micromamba")
        if found := next(filter(None, map(shutil.which, filter(None, names))), None):
            return cls(Path(found))
        raise Problem(
            _("None of conda, mamba and micromamba was found."),
            _("Run this in the Anaconda or Miniforge prompt, or leave out --conda to get a plain environment."),
            id="conda-missing",
        )

    @property
    def name(self) -> str:
        return self.program.stem.lower()

    def prefix_of(self, name: str) -> Path:
        """Where the environment with this name is, or would be made."""
        # conda may be a .bat file, and cmd would read these characters.
        if not name or name.startswith(("-", ".")) or any(mark in name for mark in ' /\\:#&|<>^%"'):
            raise BadInput(_("{name!r} can't be the name of a conda environment.").format(name=name))
        facts = self._ask("info", "--json")
        root = Path(facts.get("root_prefix") or facts.get("base environment") or "")
        if name in _BASE_NAMES:
            return root
        homes = [Path(home) for home in facts.get("envs_dirs") or facts.get("envs directories") or [root / "envs"]]
        return next((home / name for home in homes if (home / name / "conda-meta").is_dir()), homes[0] / name)

    def create(self, prefix: Path, series: str, channel: str | None) -> None:
        """Python and pip only: the stack comes as wheels, since mixing both kinds is a fault of its own."""
        # Anaconda's default channels stop to ask for terms of service, which nobody could answer here.
        channels = ["--override-channels", "--channel", channel or "conda-forge"]
        verb = "install" if (prefix / "conda-meta").is_dir() else "create"
        argv: process.Argv = [self.program, verb, "--yes", "--quiet", "--prefix", prefix, *channels]
        outcome = process.run([*argv, f"python={series}", "pip"], deadline=_CREATE_SECONDS)
        if not outcome.ok:
            message = _("{program} could not create the environment.").format(program=self.name)
            raise Problem(message, outcome.last_words(), id="conda-failed")

    def _ask(self, *arguments: str) -> dict[str, Any]:
        outcome = process.run([self.program, *arguments], deadline=_QUESTION_SECONDS)
        try:
            return dict(json.loads(outcome.stdout[outcome.stdout.index("{") :]))
        except ValueError:
            message = _("{program} gives no answer.").format(program=self.program)
            raise Problem(message, outcome.last_words(), id="conda-failed") from None


@dataclass(frozen=True)
class CondaPackage:
    name: str
    files: tuple[Path, ...]
    """Its record in conda-meta is one of them, so conda forgets the package when they are gone."""


def owners(prefix: Path, leaving: Collection[Distribution]) -> list[CondaPackage]:
    """The conda packages that these distributions came from."""
    metadata = tuple(f"site-packages/{package.folder.name}" for package in leaving)
    parts = _PARTS_OF_TORCH if any(package.name == "torch" for package in leaving) else ()
    found = []
    for path in sorted(prefix.glob("conda-meta/*.json")) if leaving else ():
        record = state.load(path)
        files = [str(file).replace("\\", "/") for file in record.get("files") or ()]
        if record.get("name") in parts or any(name in file for file in files for name in metadata):
            found.append(CondaPackage(record["name"], (path, *(prefix / file for file in files))))
    return found


def history_without(history: bytes, packages: Collection[CondaPackage]) -> bytes:
    """conda reinstalls whatever its history says was asked for, unless a later entry removes it."""
    names = sorted(package.name for package in packages)
    entry = f"==> {time.strftime('%Y-%m-%d %H:%M:%S')} <==\n# cmd: rlsetup install\n# remove specs: {names}\n"
    return history + entry.encode()
