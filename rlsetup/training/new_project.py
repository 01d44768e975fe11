"""The project that `rlsetup new` writes: `ppo/` with other imports, so that there is one PPO to maintain."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from rlsetup.system import child
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _
from rlsetup.training import config_file
from rlsetup.training.settings import Settings

_PACKAGES = {
    "algorithm": "Proximal policy optimisation. Start reading at trainer.py.",
    "envs": "The tasks to learn.",
    "models": "The networks.",
    "utils": "Settings, logs and checkpoints.",
}
_MODULES = {
    "algorithm": ("backend", "diagnosis", "evaluation", "trainer"),
    "envs": ("environments", "walkers", "starter/point_mass", "starter/puck"),
    "models": ("agent", "networks"),
    "utils": ("checkpoint", "devices", "logger", "replay", "settings", "starter/progress", "starter/runs"),
}
_COPIED = (
    "README.md",
    "configs/general.yaml",
    "configs/halfcheetah.yaml",
    "configs/hopper.yaml",
    "configs/locomotion.yaml",
    "envs/puck.xml",
)
_REQUIREMENTS = """# Take torch for your GPU first: on Windows, a plain `pip install torch` brings the CPU build.
torch
gymnasium[mujoco]
matplotlib
pillow
pyyaml
tensorboard
# Optional: with it, --record writes an MP4 in the place of a GIF.
imageio-ffmpeg
"""
_PACKAGE_OF = {source.rpartition("/")[2]: package for package, sources in _MODULES.items() for source in sources}
_RELATIVE_IMPORT = re.compile(r"from \.+(\w*) import (.+)\n")
_RELATIVE_IMPORTS = re.compile(rf"^(?:{_RELATIVE_IMPORT.pattern})+", re.MULTILINE)
_NAMES_SHOWN = 5


def files() -> dict[str, str]:
    """Each file's text, by its path inside the project."""
    contents = {
        **{name: _read(f"starter/{name.rpartition('/')[2]}") for name in _COPIED},
        ".gitignore": "runs/\n.venv/\n__pycache__/\nMUJOCO_LOG.TXT\n",
        "requirements.txt": _REQUIREMENTS,
        "train.py": _with_absolute_imports(_read("starter/train.py")),
        "configs/default.yaml": config_file.render(Settings()),
    }
    for package, sources in _MODULES.items():
        contents[f"{package}/__init__.py"] = f'"""{_PACKAGES[package]}"""\n'
        for source in sources:
            contents[f"{package}/{source.rpartition('/')[2]}.py"] = _with_absolute_imports(_read(f"{source}.py"))
    return contents


def files_for(folder: Path) -> dict[str, str]:
    """A repository that is there already keeps its own .gitignore and requirements."""
    theirs = [name for name in (".gitignore", "requirements.txt") if os.path.lexists(folder / name)]
    return {name: text for name, text in files().items() if name not in theirs}


def _read(name: str) -> str:
    return (child.source_folder("ppo") / name).read_text(encoding="utf-8")


def _with_absolute_imports(source: str) -> str:
    return _RELATIVE_IMPORTS.sub(lambda block: "".join(sorted(_absolute(block[0]))), source)


def _absolute(block: str) -> Iterator[str]:
    for module, names in _RELATIVE_IMPORT.findall(block):
        if module:
            yield f"from {_PACKAGE_OF[module]}.{module} import {names}\n"
            continue
        modules = names.split(", ")
        for package in {_PACKAGE_OF[name] for name in modules}:
            yield f"from {package} import {', '.join(name for name in modules if _PACKAGE_OF[name] == package)}\n"


def create(folder: Path, files: Mapping[str, str]) -> None:
    """`folder` may exist and hold other things, such as a .venv."""
    paths = {folder / name: text for name, text in files.items()}
    folders = sorted({parent for path in paths for parent in path.parents})
    obstacles = [path for path in (*folders, *paths) if os.path.lexists(path) and (path in paths or not path.is_dir())]
    if obstacles:
        names = ", ".join(map(str, obstacles[:_NAMES_SHOWN])) + (", ..." if obstacles[_NAMES_SHOWN:] else "")
        message = _("Nothing was written, because this exists already: {names}").format(names=names)
        raise BadInput(message, _("Name a new folder."))
    with contextlib.ExitStack() as undo:
        for missing in (path for path in folders if not path.is_dir()):
            missing.mkdir()
            undo.callback(_quietly, missing.rmdir)
        for path, text in paths.items():
            with path.open("x", encoding="utf-8", newline="\n") as file:
                undo.callback(_quietly, path.unlink)
                file.write(text)
        undo.pop_all()


def _quietly(remove: Callable[[], None]) -> None:
    with contextlib.suppress(OSError):
        remove()
