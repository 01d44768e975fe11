"""Why a Python doesn't start, found by starting it again without each thing that could be to blame."""

from __future__ import annotations

import os
from pathlib import Path

from rlsetup.doctor import upkeep
from rlsetup.doctor.dlls import openmp
from rlsetup.environment import interpreter
from rlsetup.environment.interpreter import StartFailure
from rlsetup.environment.location import Location
from rlsetup.environment.variables import READ_AT_START
from rlsetup.known_issues.verdicts import failure
from rlsetup.model.findings import Finding
from rlsetup.model.remedies import EscapePathFiles, SetAside
from rlsetup.system import process
from rlsetup.system.language import _

_DEADLINE_SECONDS = 30
_START_UP_VARIABLES = (*READ_AT_START, "PYTHONIOENCODING", "PYTHONHASHSEED", "PYTHONUTF8")
_SITE_FOLDERS = ("Lib/site-packages", "lib/python3*/site-packages")
# What the site module does with one such file, after the venv's own set-up. It reports ordinary errors and goes on.
_RUN_ONE_FILE = """
import os, site, sys
folder, name = os.path.split(sys.argv[1])
sys.path[0] = folder
site.addpackage(folder, name, set()) if name.endswith(".pth") else site.execsitecustomize()
"""


def diagnose(error: StartFailure) -> Finding:
    location, said = error.location, error.outcome.stderr
    evidence = tuple(error.outcome.last_words(2).splitlines())
    if error.id == "dll-blocked":
        return failure(error.id, "python", error.message, fix=error.hint)
    if name := _variable_to_blame(location):
        summary = _("doesn't start because of {name}={value}").format(name=name, value=os.environ[name])
        return failure("harmful-variable", "python", summary, *evidence, variables=((name, None),), details=said)
    if not _starts(location, "pass"):
        if (location.root / "pyvenv.cfg").is_file():
            return upkeep.lost_base(error)
    elif files := _files_to_blame(location):
        summary = _("doesn't start because of {files}").format(files=", ".join(map(str, files)))
        fix = _("Python reads this file at every start. Move it away; a .pth file must be plain ASCII to be safe.")
        remedy = EscapePathFiles(files) if "UnicodeDecodeError" in said else SetAside(files)
        id = "openmp-duplicate" if openmp.CLASH in said else "python-broken"
        return failure(id, "python", summary, *evidence, fix=fix, remedy=remedy, details=said)
    return failure("python-broken", "python", error.message, *evidence, details=said)


def _variable_to_blame(location: Location) -> str | None:
    for name in filter(os.environ.get, _START_UP_VARIABLES):
        try:
            interpreter.describe(location, {name: None})
        except StartFailure:
            continue
        return name
    return None


def _starts(location: Location, *arguments: str | Path) -> bool:
    # -S leaves out every start-up file, and the working directory is none of the user's.
    argv = [location.python, "-S", "-c", *arguments]
    return process.run(argv, deadline=_DEADLINE_SECONDS, cwd=location.python.parent).ok


def _files_to_blame(location: Location) -> tuple[Path, ...]:
    folders = [folder for pattern in _SITE_FOLDERS for folder in location.root.glob(pattern)]
    files = [file for folder in folders for pattern in ("*.pth", "sitecustomize.py") for file in folder.glob(pattern)]
    return tuple(file for file in sorted(files) if not _starts(location, _RUN_ONE_FILE, file))
