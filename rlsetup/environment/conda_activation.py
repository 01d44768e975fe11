"""What `conda activate` sets beyond PATH: the environment's own variables, and its packages' scripts."""

from __future__ import annotations

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from rlsetup.environment.interpreter import Target
from rlsetup.system import process, state
from rlsetup.system.errors import Problem
from rlsetup.system.language import _

_DEADLINE_SECONDS = 60
_MARK = "@variables "
_REPORT = f"import json, os; print(); print('{_MARK}' + json.dumps(dict(os.environ)))"
_OF_THE_SHELL = ("_", "SHLVL", "PWD", "OLDPWD", "PROMPT", "PYTHONIOENCODING", "LC_CTYPE")


def variables(target: Target) -> dict[str, str | None]:
    """All changes that activating makes. The scripts of an environment that is active have run already."""
    changes = target.activation()
    if target.kind != "conda" or Path(os.environ.get("CONDA_PREFIX", "")) == target.prefix:
        return changes
    settings = target.prefix / "etc" / "conda"
    for file in sorted(settings.glob("env_vars.d/*")):
        changes |= {name: str(value) for name, value in state.load(file).items()}
    own = state.load(target.prefix / "conda-meta" / "state").get("env_vars", {})
    changes |= {name: None if value == "***unset***" else str(value) for name, value in own.items()}
    scripts = sorted(settings.glob("activate.d/*.bat" if sys.platform == "win32" else "activate.d/*.sh"))
    return changes | _set_by(scripts, changes) if scripts else changes


def _set_by(scripts: list[Path], changes: process.Changes) -> dict[str, str | None]:
    """The paths travel in variables, so that no shell reads them as code."""
    # `call` would expand a % in a folder's name, so there the scripts are started from their folder.
    starts = [f".\\{script.name}" if sys.platform == "win32" else script for script in scripts]
    words = {f"RLSETUP_WORD_{number}": str(word) for number, word in enumerate([sys.executable, *starts])}
    python, *names = words
    with tempfile.TemporaryDirectory(prefix="rlsetup-") as folder:
        if sys.platform == "win32":
            lines = [*(f'@call "%{name}%"' for name in names), f'@"%{python}%" -I -S -c "{_REPORT}"']
            Path(folder, "activate.bat").write_text("\n".join(lines), "ascii")
            argv, start = ["cmd", "/d", "/c", "%RLSETUP_BATCH%"], scripts[0].parent
            words["RLSETUP_BATCH"] = f'"{Path(folder, "activate.bat")}"'
        else:
            lines = [*(f'. "${name}"' for name in names), f'"${python}" -I -S -c "{_REPORT}"']
            argv, start = [shutil.which("bash") or "/bin/sh", "-c", "\n".join(lines)], None
        outcome = process.run(argv, deadline=_DEADLINE_SECONDS, env={**changes, **words}, cwd=start)
    if _MARK not in outcome.stdout:
        message = _("An activation script in {folder} didn't finish.").format(folder=scripts[0].parent)
        raise Problem(message, outcome.last_words(), id="conda-not-ready")
    before, after = process.environment(changes), json.loads(outcome.stdout.rpartition(_MARK)[2])
    return {
        name: after.get(name)
        for name in {*before, *after} - {*words, *_OF_THE_SHELL}
        if before.get(name) != after.get(name)
    }
