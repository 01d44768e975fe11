"""The packages that rlsetup writes for a project: its bridges, and a link to each of the project's own folders.

They are wheels so that they are installed, checked and undone as any other package is.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Mapping

from rlsetup.indexes.model import Wheel
from rlsetup.indexes.settings import Sources
from rlsetup.installer import own_wheel
from rlsetup.model.project import BRIDGES_PACKAGE, Editable, ProjectSpec
from rlsetup.system import child

_COMMAND = re.compile(r"\w[\w.-]* *= *[\w.]+:[\w.]+", re.ASCII)


def wheels(project: ProjectSpec, sources: Sources) -> Iterator[Wheel]:
    if project.bridges or project.notices:
        yield _wheel(BRIDGES_PACKAGE, "1", _bridges(project), {}, sources)
    for editable in project.editables:
        commands = list(filter(_COMMAND.fullmatch, editable.commands))
        texts = {"entry_points.txt": ["[console_scripts]", *commands]} if commands else {}
        yield _wheel(editable.name, editable.version, _link(project, editable), texts, sources)


def _bridges(project: ProjectSpec) -> dict[str, bytes]:
    settings = {"bridges": project.bridges, "renumbered": dict(project.renumbered), "notices": dict(project.notices)}
    files = {
        f"rlsetup_bridges/{path.name}": path.read_bytes()
        for path in sorted(child.source_folder("bridges").glob("*.py"))
    }
    return {
        **files,
        "rlsetup-bridges.pth": f"import rlsetup_bridges; rlsetup_bridges.activate({settings!a})\n".encode(),
    }


def _link(project: ProjectSpec, editable: Editable) -> dict[str, bytes]:
    """In ASCII, because Python reads it in the system's code page and dies on a stray byte."""
    folder = f"os.path.normpath(os.path.join(sys.prefix, {project.root!a}, {editable.folder!a}))"
    return {f"{editable.name}.pth": f"import os, sys; p = {folder}; p in sys.path or sys.path.append(p)\n".encode()}


def _wheel(
    name: str, version: str, files: Mapping[str, bytes], texts: Mapping[str, list[str]], sources: Sources
) -> Wheel:
    """Its version tells its content, so that one that differs is replaced."""
    digest = hashlib.sha256(repr((files, texts)).encode()).hexdigest()[:8]
    version = f"{version.partition('+')[0]}+g{digest}"
    folder = sources.downloads / "generated"
    path = own_wheel.pack(folder, name, version, files, texts)
    return Wheel(name, version, path.name, path.as_uri())
