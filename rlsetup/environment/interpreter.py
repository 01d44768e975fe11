"""Ask a Python what it is."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from rlsetup.environment.location import Location, Origin
from rlsetup.system import child, errors, process
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

EnvironmentKind = Literal["venv", "conda", "system"]

_DEADLINE_SECONDS = 60
_ARCHITECTURES = {"amd64": "x86_64", "win32": "x86", "i686": "x86", "aarch64": "arm64"}
_CONDA_WINDOWS_FOLDERS = ("", "Library/mingw-w64/bin", "Library/usr/bin", "Library/bin")


class StartFailure(Problem):
    """The interpreter doesn't run."""

    def __init__(self, location: Location, outcome: process.Outcome) -> None:
        message = _("{python} doesn't start as a Python 3.8 or newer.").format(python=location.python)
        repair = [["rlsetup", "fix", "--python", str(location.root)]] if location.is_environment else []
        if blocked := errors.blocked_start(outcome.last_words(3)):
            super().__init__(blocked.message, blocked.hint, id=blocked.id)
        else:
            super().__init__(message, outcome.last_words(3), id="python-broken", commands=repair)
        self.location = location
        self.outcome = outcome


@dataclass(frozen=True)
class Target:
    """A Python that runs."""

    python: Path
    origin: Origin
    version: str
    kind: EnvironmentKind
    prefix: Path
    base_prefix: Path
    site_packages: Path
    scripts: Path
    search_path: tuple[Path, ...] = ()
    platform: str = "win-amd64"
    bits: int = 64
    implementation: str = "cpython"
    free_threaded: bool = False
    glibc: str | None = None

    @property
    def series(self) -> str:
        """The version without its patch number, such as `3.11`."""
        return self.version.rpartition(".")[0]

    @property
    def os(self) -> str:
        system = self.platform.partition("-")[0]
        return {"win": "windows", "win32": "windows", "macosx": "macos"}.get(system, system)

    @property
    def arch(self) -> str:
        """The interpreter's own architecture: `x86_64`, `x86` or `arm64`."""
        name = self.platform.rpartition("-")[2]
        arch = _ARCHITECTURES.get(name, name)
        return "x86" if arch == "x86_64" and self.bits == 32 else arch

    @property
    def is_conda_base(self) -> bool:
        return self.kind == "conda" and (self.prefix / "condabin").is_dir()

    def activation(self) -> dict[str, str | None]:
        """The variables that activating this environment would change."""
        if self.kind == "system":
            return {}
        conda = self.kind == "conda"
        extra = [self.prefix / name for name in _CONDA_WINDOWS_FOLDERS] if conda and self.os == "windows" else []
        path = os.pathsep.join([*map(str, extra), str(self.scripts), os.environ.get("PATH", "")])
        return {"PATH": path, "CONDA_PREFIX" if conda else "VIRTUAL_ENV": str(self.prefix)}

    def to_json(self) -> dict[str, object]:
        return {
            "python": str(self.python),
            "version": self.version,
            "kind": self.kind,
            "prefix": str(self.prefix),
            "arch": self.arch,
            "origin": self.origin,
        }


def describe(location: Location, env: process.Changes | None = None) -> Target:
    """Start the interpreter and ask it; raises StartFailure if it gives no answer."""
    report = child.launch(location.python, "checks.interpreter", deadline=_DEADLINE_SECONDS, env=env)
    facts = report.last("interpreter")
    if facts is None:
        raise StartFailure(location, report.outcome)
    prefix, base_prefix = Path(facts["prefix"]), Path(facts["base_prefix"])
    return Target(
        python=location.python,
        origin=location.origin,
        version=facts["version"],
        kind="venv" if prefix != base_prefix else "conda" if (prefix / "conda-meta").is_dir() else "system",
        prefix=prefix,
        base_prefix=base_prefix,
        site_packages=Path(facts["paths"]["purelib"]),
        scripts=Path(facts["paths"]["scripts"]),
        search_path=tuple(map(Path, facts["search_path"])),
        platform=facts["platform"],
        bits=facts["bits"],
        implementation=facts["implementation"],
        free_threaded=facts["free_threaded"],
        glibc=facts["glibc"],
    )


def prefix_of(location: Location) -> Path:
    """Where the records about this Python are, even if a change that was cut short keeps it from starting."""
    try:
        return location.root if location.is_environment else describe(location).prefix
    except StartFailure:
        return location.root
