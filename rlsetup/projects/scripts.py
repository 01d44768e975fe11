"""A repository's scripts: which import which, and which one a reader would start with."""

from __future__ import annotations

import collections
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from rlsetup.projects import code
from rlsetup.projects.code import Code, Import, Need
from rlsetup.system.errors import BadInput

SUFFIXES = (".py", ".ipynb")
MOST_CODE = 2_000_000
"""Characters. Beyond them, only what the first script imports is still read."""

_NO_SCRIPT = re.compile(r"(.*/)?((tests?|docs?)/.*|setup\.py|conftest\.py)")
_TOOLING = re.compile(r"(?<![a-z])(test|eval|enjoy|plot|vis|render|download|play|gif|util|bench|sweep|tun|__init)")
_TRAINS = re.compile(r"main|train|run")
_LIBRARIES = {"gym", "gymnasium", "torch", "stable_baselines3", "dm_control", "tensorflow", "jax", "tianshou"}
# Gone from the standard library of the Python that may be running this.
STANDARD = {*sys.stdlib_module_names, "distutils", "imp", "tomllib", "asyncore", "cgi", "imghdr", "pipes", "__main__"}


class Scripts:
    """`published` are the modules that packages provide, which a file of that name far away doesn't hide."""

    def __init__(self, root: Path, files: Iterable[Path], published: Collection[str]) -> None:
        self._root, self._published = root, published
        self._files = dict.fromkeys(file for file in files if file.suffix.lower() in SUFFIXES)
        self._places: dict[str, dict[Path, None]] = collections.defaultdict(dict)
        folders: set[Path] = set()
        for path in self._files:
            self._places[path.stem].update({path.parent: None} if path.suffix == ".py" else {})
            while (path := path.parent) != root and path not in folders:
                folders.add(path)
                self._places[path.name][path.parent] = None
        self._read: dict[Path, Code] = {}
        self.unreadable: dict[Path, str] = {}
        self.search_path: dict[Path, None] = {}
        """The folders that imports rely on, and that Python doesn't search unasked."""

    def __getitem__(self, file: Path) -> Code:
        if file not in self._read:
            try:
                self._read[file] = code.read(file)
            except BadInput as error:
                self._read[file], self.unreadable[file] = Code(), error.message
        return self._read[file]

    def within(self, scope: Path) -> tuple[list[Path], list[Path]]:
        """Those of a folder that the limit lets be read, and the rest."""
        start = len(str(scope)) + 1
        inside = [file for file in self._files if scope == self._root or file.is_relative_to(scope)]
        inside = [file for file in inside if not _NO_SCRIPT.fullmatch(file.as_posix()[start:])]
        read, budget = [], MOST_CODE
        for file in inside:
            if budget > 0:
                read.append(file)
                budget -= len(self[file].text) + file.stat().st_size // 100
        return read, inside[len(read) :]

    def first(self, candidates: Sequence[Path], commanded: Sequence[Path]) -> Path | None:
        """What the README starts, else what looks most like a training, in the API that most of them use."""
        imported = {one.module.rpartition(".")[2] for file in candidates for one in self[file].imports}
        flavours = collections.Counter(filter(any, map(self._flavour, candidates)))

        def merit(file: Path) -> tuple[object, ...]:
            name, read = file.stem.lower(), self[file]
            trains = bool(_TRAINS.search(name))
            return (
                file not in self.unreadable,
                not _TOOLING.search(name) and "google.colab" not in read.signs,
                -commanded.index(file) if file in commanded else -len(commanded),
                read.has_main or file.stem not in imported,
                trains and file.parent == self._root,
                bool(read.signs & _LIBRARIES) or trains,
                flavours[self._flavour(file)],
                trains,
                file.suffix == ".py",
                -len(file.parts),
            )

        return max(dict.fromkeys([*candidates, *commanded]), key=merit, default=None)

    def named(self, arguments: Sequence[str], folder: Path) -> Path | None:
        """The script in a README's command, which may take a `cd` for granted."""
        name = arguments[1].replace(".", "/") + ".py" if arguments[0] == "-m" else arguments[0].removeprefix("./")
        if folder / name in self._files:
            return folder / name
        places = self._places.get(Path(name).stem, ())
        return next(
            (file for place in places if (file := place / Path(name).name).as_posix().endswith(f"/{name}")), None
        )

    def reached_from(self, script: Path, least: Need) -> list[Path]:
        """The script, and the project's modules that it comes to import."""
        reached, pending = {script: None}, [script]
        while pending:
            file = pending.pop()
            for one in (one for one in self[file].imports if one.need >= least):
                base = file.parents[one.level - 1] if 0 < one.level < len(file.parts) else self._home(one, file, script)
                new = [module for module in self._modules(one, base) if module not in reached] if base else []
                reached.update(dict.fromkeys(new))
                pending += new
        return list(reached)

    def outside_imports(self, file: Path, script: Path) -> Iterator[Import]:
        """Those that neither the project nor a relative import provides, the standard library's included."""
        return (one for one in self[file].imports if not (one.level or self._home(one, file, script)))

    def _home(self, one: Import, file: Path, script: Path) -> Path | None:
        """The folder of the project's in which an import finds its module."""
        top = one.module.partition(".")[0]
        places: Mapping[Path, None] = {} if top in STANDARD else self._places.get(top, {})
        if top in self._published:
            near = (
                folder
                for folder in script.parents
                if folder in (script.parent, self._root) or folder / "__init__.py" not in self._files
            )
            return next((place for place in near if place in places and self._is_module(place / top, file)), None)
        if not places or script.parent in places:
            return script.parent if places else None
        home = next((place for place in file.parents if place in places), next(iter(places)))
        if home != file.parent and (home in (self._root, self._root / "src") or home / "setup.py" in self._files):
            self.search_path[home] = None
        return home

    def _is_module(self, stem: Path, importer: Path) -> bool:
        return any(file in self._files and file != importer for file in (stem.with_suffix(".py"), stem / "__init__.py"))

    def _modules(self, one: Import, base: Path) -> Iterator[Path]:
        parts = list(filter(None, one.module.split(".")))
        stems = [base.joinpath(*parts[:end]) for end in range(1, len(parts) + 1)]
        for stem in (*stems, *(base.joinpath(*parts, name) for name in one.names)):
            yield from (file for file in (stem / "__init__.py", Path(f"{stem}.py")) if file in self._files)

    def _flavour(self, file: Path) -> tuple[str, bool]:
        signs = self[file].signs
        return next(((name, code.FIVE_VALUES in signs) for name in ("gymnasium", "gym") if name in signs), ("", False))
