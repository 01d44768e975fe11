"""`rlsetup new`."""

from pathlib import Path
from typing import Annotated

import typer

from rlsetup.cli import options
from rlsetup.cli.screen import Screen
from rlsetup.cli.screens.new import show_project
from rlsetup.environment.location import Location, locate
from rlsetup.system import paths
from rlsetup.system.errors import BadInput, Problem
from rlsetup.training import new_project


def command(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="The project's folder, new or existing.")],
    python: options.Python = None,
    as_json: options.Json = False,
    lang: options.Lang = None,
) -> int:
    """Create a PPO project of your own, which doesn't depend on rlsetup. No file is ever overwritten.

    \b
    Examples:
      rlsetup new my-agent
      rlsetup new .
    """
    screen = Screen(as_json=as_json, lang=lang)
    folder = paths.typed(directory)
    screen.target("new", folder)
    location, files = _environment(python), new_project.files_for(folder)
    new_project.create(folder, files)
    show_project(screen, folder, files, location)
    screen.reply({"folder": folder, "files": sorted(files)})
    return 0


def _environment(python: str | None) -> Location | None:
    """The Python to suggest. A project can be made before there is any."""
    try:
        return locate(python)
    except BadInput:
        raise
    except Problem:
        return None
