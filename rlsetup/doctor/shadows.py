"""Find files of the user's that hide a module, by their names alone: none of them is ever run."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from rlsetup.environment.facts import Package, Shadow

# Python has loaded these before it looks into a script's folder.
_PRELOADED = ("abc", "codecs", "encodings", "genericpath", "io", "ntpath", "os", "posixpath", "site", "stat", "time")
# Likely names for a user's file, of standard modules that the stack never imports.
_UNUSED = ("antigravity", "chunk", "graphlib", "idlelib", "mailbox", "sched", "test", "this", "turtle", "wave")


def in_folder(
    folder: Path, modules: Collection[str], search_path: Sequence[Path], builtin: Collection[str]
) -> Iterator[Shadow]:
    """What hides these modules or the standard library from the scripts in this folder."""
    own_folders = (entry for entry in search_path if _is_library(entry))
    if any(os.path.normcase(entry) == os.path.normcase(folder) for entry in own_folders):
        return
    standard = {name for name in sys.stdlib_module_names if not name.startswith("_")}
    watched = {*modules, *standard} - {*_PRELOADED, *_UNUSED, *builtin}
    with contextlib.suppress(OSError):
        for entry in sorted(folder.iterdir()):
            module = entry.name.removesuffix(".py")
            # A folder with no __init__.py loses to an installed package.
            if module in watched and (entry if entry.suffix else entry / "__init__.py").is_file():
                yield Shadow(module, entry)


def on_search_path(origins: Mapping[str, str], packages: Sequence[Package]) -> Iterator[Shadow]:
    """Modules of the stack that resolve to a lone file, or to a folder that hides the installed package."""
    for module, origin in origins.items():
        file = Path(origin)
        sites = [package.site for package in packages if package.name in (module, f"{module}-nightly")]
        if file.name == f"{module}.py":
            yield Shadow(module, file, everywhere=True)
        elif file.parent.parent not in sites and any((site / module / "__init__.py").is_file() for site in sites):
            yield Shadow(module, file.parent, everywhere=True)


def _is_library(folder: Path) -> bool:
    return folder.name.lower() in ("site-packages", "dist-packages") or (folder / "os.py").is_file()
