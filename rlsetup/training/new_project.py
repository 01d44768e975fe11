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
    "utils": "Experience, settings, logs and checkpoints.",
}
_MODULES = {
    "algorithm": ("backend", "evaluation", "trainer"),
    "envs": ("environments", "starter/point_mass"),
    "models": ("agent", "layers", "policy_net", "value_net"),
    "utils": ("buffer", "checkpoint", "devices", "folders", "logger", "replay", "running", "settings", "starter/runs"),
}
_PACKAGE_OF = {source.rpartition("/")[2]: package for package, sources in _MODULES.items() for source in sources}
_RELATIVE_IMPORT = re.compile(r"from \.+(\w*) import (.+)\n")
_RELATIVE_IMPORTS = re.compile(rf"^(?:{_RELATIVE_IMPORT.pattern})+", re.MULTILINE)
_NAMES_SHOWN = 5


def files() -> dict[str, str]:
    """Each file's text, by its path inside the project."""
    contents = {
        "README.md": _read("starter/README.md"),
        "train.py": _with_absolute_imports(_read("starter/train.py")),
        "configs/default.yaml": config_file.render(Settings()),
    }
    for package, sources in _MODULES.items():
        contents[f"{package}/__init__.py"] = f'"""{_PACKAGES[package]}"""\n'
        for source in sources:
            contents[f"{package}/{source.rpartition('/')[2]}.py"] = _with_absolute_imports(_read(f"{source}.py"))
    return contents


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
