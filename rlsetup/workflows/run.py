"""`rlsetup run`: a user's program, and the explanation if it fails."""

from __future__ import annotations

import contextlib
import json
import os
import stat
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from rlsetup.environment import conda_activation
from rlsetup.environment.interpreter import Target
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _
from rlsetup.system.running import program, statuses

if TYPE_CHECKING:
    from rlsetup.explain.model import Explanation


@dataclass(frozen=True)
class Run:
    name: str
    target: Target
    status: int
    crash: str = ""
    """Where it crashed, which the user hasn't seen yet."""
    explanation: Explanation | None = None
    """None unless it failed."""
    last_words: str = ""


def _position_of_input() -> int | None:
    """If it is a file, which a second try can read again."""
    with contextlib.suppress(OSError):
        return os.lseek(0, 0, os.SEEK_CUR) if stat.S_ISREG(os.fstat(0).st_mode) else None
    return None


@dataclass(frozen=True)
class Launch:
    """A script, a notebook, a module or a command of the environment, which can be started more than once."""

    target: Target
    name: str
    arguments: Sequence[str] = ()
    is_module: bool = False
    _input_start: int | None = field(default_factory=_position_of_input)

    def run(self) -> Run:
        if self._input_start is not None:
            os.lseek(0, self._input_start, os.SEEK_SET)
        with self._command() as (argv, folder):
            variables = conda_activation.variables(self.target)
            ending = program.run([*argv, *self.arguments], variables, self.target.python, folder)
        if not ending.status or statuses.was_interrupted(ending.status):
            return Run(self.name, self.target, ending.status)
        # Only now, so that a program that succeeds doesn't wait for it.
        from rlsetup.explain import endings

        crash = ending.crash if statuses.died_of(ending.crash, ending.status) else ""
        explanation = endings.explain(ending.errors + crash, ending.status, self.target, *self._source())
        return Run(self.name, self.target, ending.status, crash, explanation, ending.errors.strip().rpartition("\n")[2])

    @contextlib.contextmanager
    def _command(self) -> Iterator[tuple[list[str], Path | None]]:
        python, path = str(self.target.python), Path(self.name)
        if self.is_module:
            yield [python, "-m", self.name], None
        elif path.suffix.lower() == ".ipynb":
            from rlsetup.projects import code

            with tempfile.TemporaryDirectory(prefix="rlsetup-") as folder:
                Path(folder, "cells").write_text(json.dumps(code.cells_of(path)), "ascii")
                yield [python, str(program.NOTEBOOK_RUNNER), path.name, str(Path(folder, "cells"))], path.parent
        elif self._is_script:
            yield [python, self.name], None
        else:
            found = self._program()
            yield [python, str(found)] if found.suffix == ".py" else [str(found)], None

    @property
    def _is_script(self) -> bool:
        """A folder named `tensorboard` is more often one of logs."""
        path = Path(self.name)
        return path.suffix.lower() != ".exe" and (
            (path.exists() and not path.is_dir()) or (path / "__main__.py").is_file()
        )

    def _program(self) -> Path:
        """Never one from PATH, which would be another environment's."""
        target = self.target
        if self.name in ("python", "python3", "python.exe"):
            return target.python
        endings = ("", ".exe") if sys.platform == "win32" else ("",)
        files = (
            folder / (self.name + ending)
            for folder in (target.scripts, target.prefix / "Library" / "bin")
            for ending in endings
        )
        usable = (file for file in files if file.suffix.lower() in (".exe", ".py") or sys.platform != "win32")
        if found := next(filter(Path.is_file, usable), None):
            return found
        if Path(self.name).suffix or Path(self.name).name != self.name:
            raise BadInput(_("There is no file {path}.").format(path=self.name))
        message = _("There is no file {name}, and this environment has no such command.").format(name=self.name)
        from rlsetup.components import registry

        known = self.name in registry.distributions()
        commands = [["rlsetup", "install", "--python", str(target.python), "--with", self.name]] if known else []
        raise BadInput(
            message, _("A module is run with -m. If a package provides it, install that first."), commands=commands
        )

    def _source(self) -> tuple[Path | None, Path | None]:
        """The user's file that is run, if any, and the folder that its imports start from."""
        if not self.is_module:
            path = Path(self.name)
            script = path / "__main__.py" if path.is_dir() else path
            return (script.absolute(), script.absolute().parent) if self._is_script else (None, None)
        stem = Path.cwd().joinpath(*self.name.split("."))
        return next(filter(Path.is_file, (Path(f"{stem}.py"), stem / "__main__.py")), None), Path.cwd()
