"""What a project's files declare. Each format has a reader, and all of them add to one `Declarations`."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable
from pathlib import Path

from rlsetup.projects.declared import conda, manifests, pip
from rlsetup.projects.declared.model import Declarations, Role
from rlsetup.system.errors import BadInput

_LOCKS = ("uv.lock", "poetry.lock")
_PIP = re.compile(r"(.*[-_.])?(req|reqs|require?ments?|dependencies)([-_.].*)?\.(txt|in)")
_CONDA = re.compile(r"(.*[-_.])?(conda|environment|env|requirements)([-_.].*)?\.ya?ml")
_USUAL_FOLDERS = re.compile(r"requirements?|docker|setup|install|conda|envs?|environments?|deps|src|code|configs?")
_FOR_OTHER_WORK = re.compile(r"(?<![a-z])(dev|docs?|tests?|lint|ci|build|optional|extras?|all|mac|macos|osx)(?![a-z])")


def files_of(folder: Path, files: Iterable[Path]) -> list[Path]:
    """A folder's own declaring files, or else those in its usual subfolders."""
    near = [file for file in files if declares(file) and folder in (file.parent, file.parent.parent)]
    own = [file for file in near if file.parent == folder]
    usual = [file for file in near if file.parent != folder and _USUAL_FOLDERS.fullmatch(file.parent.name.lower())]
    has_a_list = any(file.name not in manifests.READERS for file in own)
    return own if has_a_list else [*own, *(file for file in usual if not own or file.name not in manifests.READERS)]


def declares(file: Path) -> bool:
    name = file.name.lower()
    in_their_folder = file.parent.name == "requirements" and file.suffix == ".txt"
    return (
        name in (*manifests.READERS, *_LOCKS) or in_their_folder or bool(_PIP.fullmatch(name) or _CONDA.fullmatch(name))
    )


def read(files: Iterable[Path], into: Declarations) -> None:
    """Of several lists of one kind, one is the project's. The others count only for what the code imports."""
    ranked = sorted(files, key=_rank)
    lists = [file for file in ranked if file.suffix in (".txt", ".in")]
    for file in lists[:1]:
        pip.read(file, into, Role.OPTIONAL if _FOR_OTHER_WORK.search(file.stem.lower()) else Role.REQUIRED)
    for file in ranked:
        if file.name.lower() in manifests.READERS:
            manifests.READERS[file.name.lower()](file, into)
        elif file.name.lower() in _LOCKS:
            manifests.read_lock(file, into)
    # Hydra's and other settings have such names too.
    next((file for file in ranked if file.suffix in (".yml", ".yaml") and conda.read(file, into)), None)
    for file in lists[1:]:
        with contextlib.suppress(BadInput):  # The project does without them.
            pip.read(file, into, Role.OPTIONAL)


def read_named(files: Iterable[Path]) -> Declarations:
    """Those that the user names, each of the kind that its name shows."""
    into = Declarations(strict=True)
    for file in files:
        if file.name in manifests.READERS:
            manifests.READERS[file.name](file, into)
        elif not (file.suffix in (".yml", ".yaml") and conda.read(file, into)):
            pip.read(file, into)
    into.strict = False
    return into


def _rank(file: Path) -> tuple[object, ...]:
    name = file.stem.lower()
    return bool(_FOR_OTHER_WORK.search(name)), "win" not in name, file.suffix == ".in", len(file.parts), len(name)
