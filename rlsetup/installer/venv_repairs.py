"""Repairs of a venv's own files: its interpreter, and whatever holds its path."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from rlsetup.environment import location, relocation, venvs
from rlsetup.environment.interpreter import Target
from rlsetup.indexes import settings
from rlsetup.installer.create_env import VenvCreator
from rlsetup.journal import Change
from rlsetup.model.remedies import Rebase
from rlsetup.system import process
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

_VENV_SECONDS = 300
_ABOUT_THE_BASE = (
    "home",
    "executable",
    "version",
    "version_info",
    "base-prefix",
    "base-exec-prefix",
    "base-executable",
)


def rebase(remedy: Rebase, change: Change) -> None:
    """Make an empty venv of the new base, and take over its interpreter. Packages, scripts and settings stay."""
    root = change.prefix
    with tempfile.TemporaryDirectory(prefix="rlsetup-", ignore_cleanup_errors=True) as scratch:
        donor = Path(scratch)
        _make_empty(donor, remedy, root)
        scripts = location.named(scratch).python.parent
        programs = [file for file in scripts.iterdir() if "activate" not in file.name.lower()]
        change.clear([root / scripts.name / program.name for program in programs])
        (root / scripts.name).mkdir(exist_ok=True)
        for program in programs:
            shutil.copy(program, root / scripts.name / program.name, follow_symlinks=False)
        change.mark_written()
        merged = {key: value for key, value in venvs.config(root).items() if key not in _ABOUT_THE_BASE}
        merged |= {key: value for key, value in venvs.config(donor).items() if key in _ABOUT_THE_BASE}
    text = "".join(f"{key} = {value}\n" for key, value in merged.items())
    change.write(root / "pyvenv.cfg", text.encode("utf-8", "surrogateescape"))


def relocate(target: Target, change: Change) -> None:
    _rewrite(relocation.rewritten(target), change)


def _make_empty(folder: Path, remedy: Rebase, root: Path) -> None:
    if remedy.base is None:
        try:
            VenvCreator(None, remedy.series).make(folder, settings.load(prefix=root))
        except Problem as obstacle:
            hint = _("Install the 64-bit Python {series}, then run `rlsetup fix` again. The packages are untouched.")
            raise Problem(obstacle.message, hint.format(series=remedy.series), id=obstacle.id) from None
        return
    outcome = process.run([remedy.base, "-I", "-m", "venv", "--without-pip", folder], deadline=_VENV_SECONDS)
    if not outcome.ok:
        raise Problem(_("{python} can't make a venv.").format(python=remedy.base), outcome.last_words(3))


def _rewrite(files: Mapping[Path, bytes], change: Change) -> None:
    """As one step, and launchers stay executable."""
    modes = {path: path.stat().st_mode for path in files}
    change.clear(files)
    for path, content in files.items():
        path.write_bytes(content)
        path.chmod(modes[path])
    change.mark_written()
