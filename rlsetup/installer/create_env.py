"""The ways of making a new environment."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from rlsetup.indexes import uv
from rlsetup.indexes.settings import Sources
from rlsetup.installer.conda import Conda
from rlsetup.system import state
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

_VENV_SECONDS = 300
_FETCH_SECONDS = 1800


@dataclass(frozen=True)
class VenvCreator:
    """A venv of the interpreter `base`, or, without one, of a Python that uv fetches."""

    UNFINISHED: ClassVar = "unfinished"
    """Marks the folder while it is being made, so that after a kill it is made again."""

    base: Path | None
    series: str

    def describe(self) -> str:
        if self.base is None:
            message = _("A new environment. No installed Python suits, so uv will fetch Python {series}.")
            return message.format(series=self.series)
        return _("A new environment, from Python {series} at {base}.").format(series=self.series, base=self.base)

    def make(self, root: Path, sources: Sources) -> None:
        if self.base is None:
            fetch_python(self.series, sources)
        mark = state.folder_in(root) / self.UNFINISHED
        state.write_whole(mark, b"")
        python = ["--python", str(self.base)] if self.base else ["--managed-python", "--python", self.series]
        arguments = ["venv", "--no-project", "--no-python-downloads", "--allow-existing", *python, str(root)]
        outcome = uv.run(arguments, sources, deadline=_VENV_SECONDS)
        if not outcome.ok:
            raise uv.problem(outcome)
        mark.unlink()


@dataclass(frozen=True)
class CondaCreator:
    conda: Conda
    series: str

    def describe(self) -> str:
        message = _("A new conda environment with Python {series}, made by {program}.")
        return message.format(series=self.series, program=self.conda.name)

    def make(self, root: Path, sources: Sources) -> None:
        self.conda.create(root, self.series, sources.mirror.conda_forge if sources.mirror else None)


EnvCreator = VenvCreator | CondaCreator


def fetch_python(series: str, sources: Sources, windows_folder: Path | None = None) -> None:
    """For this computer, into uv's own folder; or for any Windows PC, into `windows_folder`."""
    wanted = (
        [f"cpython-{series}-windows-x86_64-none", f"--install-dir={windows_folder}"] if windows_folder else [series]
    )
    # Left to itself, uv would also write to the registry and put a python on PATH.
    arguments = ["python", "install", "--no-registry", "--no-bin", *wanted]
    outcome = uv.run(arguments, sources, deadline=_FETCH_SECONDS)
    # Each uv asks for the release of its own date, and a mirror may keep only the latest.
    if sources.python_mirror and not outcome.ok and re.search(r"\b(404|410)\b", outcome.stderr):
        outcome = uv.run(arguments, replace(sources, python_mirror=None), deadline=_FETCH_SECONDS)
    if not outcome.ok:
        hint = _("Install the 64-bit Python {series} from https://www.python.org/downloads/, or use --conda NAME.")
        message = _("uv could not fetch Python {series}: {reason}")
        raise Problem(
            message.format(series=series, reason=outcome.last_words(1).strip()),
            hint.format(series=series),
            id="python-missing",
        )
