"""The user's program: what it and its own modules take from outside. It is read only if an answer needs it."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rlsetup.components import registry
from rlsetup.projects import tree
from rlsetup.projects.code import Code, Need
from rlsetup.projects.scripts import Scripts


@dataclass(frozen=True)
class Program:
    script: Path | None = None
    folder: Path | None = None
    """Where its imports start from."""

    @functools.cached_property
    def modules(self) -> list[str]:
        """The top-level ones that it can't start without."""
        imports = (one for file in self._files for one in self._scripts.outside_imports(file, self._files[0]))
        return list(dict.fromkeys(one.module.partition(".")[0] for one in imports if one.need is Need.ALWAYS))

    @functools.cached_property
    def signs(self) -> set[str]:
        return {sign for read in self._code for sign in read.signs}

    @functools.cached_property
    def tasks(self) -> list[str]:
        return [task for read in self._code for task in read.tasks]

    def folder_with(self, module: str) -> Path | None:
        """Where a module of the user's own lies, if it is near the script or in the working folder."""
        if self.script is None:
            return None
        near = (*self.script.parents[:3], Path.cwd())
        below = (folder for file in self._neighbours for folder in file.parents[:2])
        return next((one for one in dict.fromkeys((*near, *below)) if self._holds(one, module)), None)

    @property
    def _code(self) -> list[Code]:
        return [self._scripts[file] for file in self._files]

    @functools.cached_property
    def _files(self) -> Sequence[Path]:
        return self._scripts.reached_from(self.script, Need.ALWAYS) if self.script else ()

    @functools.cached_property
    def _neighbours(self) -> list[Path]:
        return tree.files_in(self.folder) if self.script and self.folder else []

    @functools.cached_property
    def _scripts(self) -> Scripts:
        assert self.folder is not None
        return Scripts(self.folder, self._neighbours, registry.providers())

    def _holds(self, folder: Path, module: str) -> bool:
        """A project's folder is often called `gym` or `robosuite` without being that package."""
        files = [folder / f"{module}.py", folder / module / "__init__.py"]
        files += [] if module in registry.providers() else itertools.islice((folder / module).glob("*.py"), 1)
        return any(file.is_file() and file != self.script for file in files)
