"""The spec that an install leaves in the environment."""

from __future__ import annotations

import contextlib
import json
from dataclasses import replace
from pathlib import Path

import tomli

from rlsetup.model.spec import EnvironmentSpec
from rlsetup.system import state
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

_FORMAT_VERSIONS = (1, 2)
LOCK_FILENAME = "pylock.toml"


def path_in(prefix: Path) -> Path:
    return state.folder_in(prefix) / "spec.json"


def render(spec: EnvironmentSpec) -> bytes:
    return json.dumps({"version": spec.format_version, **spec.to_table()}, indent=1).encode()


def load(prefix: Path) -> EnvironmentSpec | None:
    """None if rlsetup has never installed here."""
    record = state.load(path_in(prefix))
    if record.get("version", 1) not in _FORMAT_VERSIONS:
        message = _("A newer rlsetup changed this environment, and this one can't read its record.")
        raise Problem(message, _("Upgrade rlsetup."), id="newer-format")
    with contextlib.suppress(KeyError, TypeError, ValueError):
        return EnvironmentSpec.from_table(record)
    return _migrated(prefix)


def cpu_was_chosen(prefix: Path) -> bool:
    """Whether a CPU build is meant. Beside a GPU that is a warning, and otherwise a failure."""
    spec = load(prefix)
    return bool(spec and spec.cpu_beside_gpu)


def _migrated(prefix: Path) -> EnvironmentSpec | None:
    """An environment without a spec has the same facts in its lock, and in a file that marks a CPU build as meant."""
    cpu_chosen = (state.folder_in(prefix) / "cpu-choice.json").is_file()
    try:
        spec = EnvironmentSpec.from_table(tomli.loads((prefix / LOCK_FILENAME).read_text("utf-8"))["tool"]["rlsetup"])
    except (OSError, KeyError, TypeError, ValueError):
        return EnvironmentSpec(variant="cpu", cpu_beside_gpu=True) if cpu_chosen else None
    return replace(spec, variant="cpu", cpu_beside_gpu=True) if cpu_chosen else spec
