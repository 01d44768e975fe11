"""What goes into a bundle, and how it is used."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from rich import filesize

from rlsetup.cli.screen import Screen, safe
from rlsetup.installer import bundle
from rlsetup.installer.bundle import Contents
from rlsetup.system.language import _


def show_contents(screen: Screen, contents: Contents, warnings: Sequence[str]) -> None:
    for warning in warnings:
        screen.say(warning, style="yellow")
    counts = {"stack": len(contents.stack), "tools": len(contents.wheels) - len(contents.stack)}
    screen.say(_("Wheels for the stack: {stack}. More for rlsetup and uv: {tools}.").format(**counts))


def show_next_steps(screen: Screen, contents: Contents, folder: Path, size: int) -> None:
    screen.say()
    screen.say(safe(_("The bundle is ready: {path} ({size})").format(path=folder, size=filesize.decimal(size)), "bold"))
    screen.say(bundle.requirements_there(contents))
    screen.say(_("Copy the folder to the other computer, and run this in it:"))
    screen.command(["python" if contents.machine.os == "windows" else "python3", "install.py"])
