"""Two OpenMP runtimes in one process: the second ends it, with no traceback."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rlsetup.doctor.dlls import cures, search
from rlsetup.doctor.dlls.symptoms import ImportFailure
from rlsetup.doctor.integrity import Records
from rlsetup.environment.interpreter import Target
from rlsetup.model.findings import Finding
from rlsetup.model.remedies import Reinstall
from rlsetup.system.language import _

CLASH = "OMP: Error #15"

_RUNTIME = re.compile(r"libi?omp(5md|140|5)?[.-]", re.IGNORECASE)
_NAMES = re.compile(rf"{CLASH}: Initializing ([\w.]+), but found ([\w.]+) already")
_BUILT_ON_MKL = ("numpy", "scipy")


@dataclass(frozen=True)
class Copy:
    path: Path
    owner: str | None = None
    stray: bool = False


def clashed(failure: ImportFailure) -> bool:
    return CLASH in failure.stderr


def gather(target: Target, failure: ImportFailure, records: Records) -> list[Copy]:
    """The runtimes that the process is known to have loaded, then the others that it could have."""
    clash = _NAMES.search(failure.stderr)
    names = dict.fromkeys(name.lower() for name in clash.groups()) if clash else {"libiomp5md.dll": None}
    seen = [path for path in (*failure.loaded, *map(Path, failure.ctypes_libraries)) if path.is_absolute()]
    folders = [prefix / name for prefix in (target.prefix, target.base_prefix) for name in ("", "Library/bin", "lib")]
    paths = [path for path in seen if _RUNTIME.match(path.name)]
    for name in names:
        paths += [*target.site_packages.rglob(name), *search.copies(name, folders)]
    owners = {path: records.owner(path) for path in paths}
    return [Copy(path, owner.name if owner else None, records.is_stray(path)) for path, owner in owners.items()]


def judge(failure: ImportFailure, copies: Sequence[Copy], from_conda: Sequence[str]) -> Finding:
    """`from_conda` names the packages that conda installed."""
    summary = _("Two OpenMP runtimes are loaded, and the second ends the process")
    said = [line.strip() for line in failure.stderr.splitlines() if CLASH in line][:1]
    evidence = (*said, *(f"{copy.path} ({copy.owner})" if copy.owner else str(copy.path) for copy in copies))
    advice = _(
        "Take torch, NumPy and SciPy from one installer, best all from pip. Don't set KMP_DUPLICATE_LIB_OK: it"
        " allows crashes and wrong numbers."
    )
    cure: cures.Cure = (advice, None)
    if stray := next((copy.path for copy in copies if copy.stray), None):
        cure = cures.set_aside(stray)
    elif "torch" not in from_conda and (on_mkl := tuple(name for name in _BUILT_ON_MKL if name in from_conda)):
        cure = (advice, Reinstall(on_mkl))
    return Finding("openmp-duplicate", failure.area, "fail", summary, evidence, cure[0], remedy=cure[1])
