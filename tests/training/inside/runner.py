"""Runs in a real stack: every property against ppo/, and each bug's property against a copy with that bug put back.

One process does them all, because importing torch takes longer than any of them.
"""

import importlib
import shutil
import sys
import tempfile
import traceback
import types
from pathlib import Path

import torch

from . import properties
from .bugs import BUGS

PPO = Path(__file__).parents[3] / "ppo"


class Package:
    """A copy of ppo/, whose modules load when they are first used."""

    def __init__(self, name, folder):
        self._name = name
        sys.modules[name] = types.ModuleType(name)
        sys.modules[name].__path__ = [str(folder)]

    def __getattr__(self, module):
        return importlib.import_module(f"{self._name}.{module}")


def main(request, emit):
    torch.set_num_threads(1)
    sound = Package("sound_ppo", PPO)
    for name in request["properties"]:
        emit("tried", name=name, failure=_failure(name, sound))
    for number, name in enumerate(request["bugs"]):
        bug = BUGS[name]
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(shutil.copytree(PPO, Path(folder, "ppo"), ignore=shutil.ignore_patterns("__pycache__")))
            source = copy / bug.file
            source.write_text(source.read_text("utf-8").replace(bug.right, bug.wrong), "utf-8")
            emit("tried", name=name, failure=_failure(bug.caught_by, Package(f"buggy_ppo_{number}", copy)))


def _failure(name, ppo):
    torch.manual_seed(0)
    try:
        getattr(properties, name)(ppo)
    except Exception:
        return traceback.format_exc()
    return None
