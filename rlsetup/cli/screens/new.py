"""A new project, and how to start it."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from rlsetup.cli.screen import Screen
from rlsetup.environment.location import Location
from rlsetup.system.language import N_, _

_TOUR = {
    "train.py": N_("trains, logs, saves and resumes"),
    "configs/": N_("every setting, with its meaning"),
    "algorithm/": N_("the PPO loop and its losses"),
    "models/": N_("the policy and the critic"),
    "envs/": N_("the tasks, with a small one to copy"),
    "utils/": N_("settings, logs and checkpoints"),
}


def show_project(screen: Screen, folder: Path, files: Collection[str], location: Location | None) -> None:
    screen.say(_("Created {count} files. README.md lists the commands.").format(count=len(files)))
    for name, purpose in _TOUR.items():
        screen.say(f"{name:<12}", _(purpose), indent=4)
    screen.say()
    if location:
        screen.say(_("To train:"))
        screen.command([location.python, folder / "train.py"])
    else:
        screen.say(_("To make an environment, and then train in it:"))
        screen.command(["rlsetup", "install"])
        screen.command(["rlsetup", "run", folder / "train.py"])
