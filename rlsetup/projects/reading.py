"""Read a repository, one of its folders or scripts, or a list of requirements alone."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rlsetup.components import registry
from rlsetup.model.project import Unresolved
from rlsetup.projects import code, declared, tree
from rlsetup.projects.code import Need
from rlsetup.projects.declared import manifests, prose
from rlsetup.projects.declared.model import Declarations
from rlsetup.projects.model import Project, Use
from rlsetup.projects.scripts import SUFFIXES, Scripts
from rlsetup.system import paths, textfiles
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

_MOST_SETTINGS_FILES = 200
_MOST_FOLDERS_UP = 4
_MOST_DATED_FILES = 50
_MOST_TOLD = 5
_NO_SUBPROJECT = ("requirements", "docs", "doc", "tests")
_HYDRA_PLUGIN = re.compile(r"hydra/(?:launcher|sweeper): (?:submitit|joblib|optuna)")
_NO_TRAINING = {"test", "eval", "--test", "--eval", "--render", "--load"}
_PLACEHOLDER = re.compile(r"[$\[{]|=$|\s-[\w-]+$")


def read(path: Path | None, lists: Sequence[Path] = ()) -> Project:
    """`lists` take the place of what the project declares."""
    declarations = declared.read_named(map(paths.typed, lists))
    if path is not None:
        return _Repository(paths.typed(path)).project(declarations)
    if not (declarations.lines or declarations.packages):
        raise BadInput(_("{path} names no package.").format(path=lists[0]))
    folder = paths.typed(lists[0]).parent
    return Project(folder, folder, declarations, list(declarations.packages))


def folder_of(path: Path) -> Path:
    path = paths.typed(path)
    return path.parent if path.is_file() else path


def looks_like_one(folder: Path) -> bool:
    return any(declared.declares(file) or file.suffix in SUFFIXES for file in _files_beside(folder))


class _Repository:
    """As seen from `scope`, the folder or script that the user has named."""

    def __init__(self, scope: Path) -> None:
        _check(scope)
        self._scope, self._folder = scope, folder_of(scope)
        self._root = _root_of(self._folder)
        nearest = [scope] if scope.is_file() else []
        nearest += tree.files_in(self._folder) if self._folder != self._root else []
        self._files = list(dict.fromkeys([*nearest, *tree.files_in(self._root)]))
        self._declaring = list(filter(declared.declares, self._files))
        self._scripts = Scripts(self._root, self._files, registry.providers())
        self._readmes = {file: _text(file) for file in self._files if self._is_readme(file)}

    def project(self, declarations: Declarations) -> Project:
        candidates, unread = ([self._scope], []) if self._scope.is_file() else self._scripts.within(self._scope)
        subprojects, commands = self._subprojects(), self._commands()
        # A course may be nothing but subprojects. Then the first script's is the one.
        own = _outside(candidates, subprojects) or candidates
        script = self._scripts.first(
            own, [one for one in commands if own is candidates or _outside([one], subprojects)]
        )
        home = next((one for one in subprojects if script and script.is_relative_to(one)), self._folder)
        subprojects = [one for one in subprojects if one != home and one not in home.parents]
        own = _outside(candidates, subprojects)
        committed = self._declare(declarations, home, script, own)
        if not (script or declarations.lines):
            raise BadInput(
                _("{path} holds no Python script, notebook or list of requirements.").format(path=self._scope)
            )
        start = _start(script, commands.get(script)) if script else []
        uses = list(self._uses(script, start, own)) if script else []
        read = {use.file for use in uses} - self._scripts.unreadable.keys()
        unreadable = list(self._scripts.unreadable.items())[:_MOST_TOLD]
        declarations.unread += [Unresolved(file.name, reason) for file, reason in unreadable]
        uses += self._uses_of_settings(_outside([one for one in self._files if _is_settings(one, home)], subprojects))
        search_path = list(dict.fromkeys([*declarations.packages, *self._scripts.search_path]))
        counts = len(read), len({*read, *candidates, *unread})
        project = Project(self._root, self._folder, declarations, search_path, uses, script, start, committed, counts)
        return replace(project, subprojects=subprojects, is_collection=self._scope.is_dir())

    def _is_readme(self, file: Path) -> bool:
        is_prose = file.suffix.lower() in (".md", ".rst", ".txt") and file.name.lower().startswith(
            ("readme", "install")
        )
        return is_prose and file.parent in (self._folder, self._root)

    def _subprojects(self) -> list[Path]:
        own = declared.files_of(self._folder, self._declaring)
        folders = dict.fromkeys(
            file.parent for file in self._declaring if file.suffix in (".txt", ".toml") and file not in own
        )
        return [one for one in folders if self._scope in one.parents and one.name not in _NO_SUBPROJECT]

    def _commands(self) -> dict[Path, list[str]]:
        """The first that a README gives for each script."""
        found: dict[Path, list[str]] = {}
        for readme, text in self._readmes.items():
            for arguments in prose.commands(text):
                if (script := self._scripts.named(arguments, readme.parent)) and script.is_relative_to(self._scope):
                    found.setdefault(
                        script,
                        arguments[:1] if _NO_TRAINING.intersection(arguments) and arguments[0] != "-m" else arguments,
                    )
        return found

    def _declare(self, into: Declarations, home: Path, script: Path | None, own: Sequence[Path]) -> str | None:
        """Returns the month in which the requirements, or else the scripts, were last committed."""
        if not (into.files or (script and manifests.read_inline(script, self._scripts[script].text, into))):
            upwards = (folder for folder in (home, *home.parents) if folder.is_relative_to(self._root))
            declared.read(next(filter(None, (declared.files_of(one, self._declaring) for one in upwards)), ()), into)
        dated = [file for file in into.files if file.is_relative_to(self._root)] or own[:_MOST_DATED_FILES]
        for file, text in self._readmes.items():
            prose.read(file, text, {*registry.distributions(), "python"}, into)
        if script and script.suffix == ".ipynb":
            prose.read(script, self._scripts[script].text, (), into)
        return tree.last_changed(self._root, dated)

    def _uses(self, first: Path, start: Sequence[str], others: Sequence[Path]) -> Iterator[Use]:
        core, needed, reached = (
            dict.fromkeys(self._scripts.reached_from(first, need))
            for need in (Need.ALWAYS, Need.CONDITIONAL, Need.TRIED)
        )
        yield Use(first, True, signs=frozenset([first.suffix]), tasks=tuple(code.TASK_ID.findall(" ".join(start[1:]))))
        for file in dict.fromkeys([*core, *reached, *others]):
            read = self._scripts[file]
            imports = tuple(self._scripts.outside_imports(file, first if file in reached else file))
            if file in reached and file not in needed and not read.has_main:
                imports = tuple(replace(one, need=Need.TRIED) for one in imports)
            yield Use(file, file in core, imports, frozenset(read.signs), tuple(read.tasks))

    def _uses_of_settings(self, files: Sequence[Path]) -> Iterator[Use]:
        """Shell scripts, YAML and a README's commands name the other tasks that the code is meant for."""
        texts = {file: _text(file) for file in files[:_MOST_SETTINGS_FILES]} | self._readmes
        for file, text in texts.items():
            signs = {*_HYDRA_PLUGIN.findall(text), *([code.SETS_THE_RENDERER] if "MUJOCO_GL" in text else [])}
            naming = "\n".join(map(" ".join, prose.commands(text))) if file in self._readmes else text
            tasks = dict.fromkeys(code.TASK_ID.findall(naming) if self._scope == self._folder else ())
            yield Use(file, False, signs=frozenset(signs), tasks=tuple(tasks))


def _check(scope: Path) -> None:
    if not scope.exists():
        raise BadInput(_("There is no folder or script {path}.").format(path=scope))
    if scope.is_file() and scope.suffix.lower() in SUFFIXES:
        code.read(scope)
    elif not scope.is_dir():
        message = _("--project takes a folder, a script or a notebook, not {path}.").format(path=scope)
        raise BadInput(message, _("For a list of requirements, use -r."))


def _root_of(folder: Path) -> Path:
    """A subfolder goes by the requirements and the README of the repository that it is in."""
    for one in (folder, *folder.parents[:_MOST_FOLDERS_UP]):
        if one != folder and one in (Path.home(), one.parent):
            break
        if (one / ".git").exists() or any(map(declared.declares, _files_beside(one))):
            return one
    return folder


def _files_beside(folder: Path) -> list[Path]:
    return [Path(entry.path) for entry in tree.entries(folder) if entry.is_file()]


def _outside(files: Sequence[Path], folders: Collection[Path]) -> list[Path]:
    barred = set(folders)
    return [file for file in files if not barred or barred.isdisjoint(file.parents)]


def _is_settings(file: Path, home: Path) -> bool:
    return file.suffix in (".sh", ".yml", ".yaml") and file.is_relative_to(home)


def _text(file: Path) -> str:
    with contextlib.suppress(BadInput):
        return textfiles.read(file)
    return ""


def _start(script: Path, arguments: Sequence[str] | None) -> list[str]:
    """A README's command is given whole, unless it has a placeholder."""
    if not arguments:
        return [str(script.parent), script.name]
    naming = arguments[: 2 if arguments[0] == "-m" else 1]
    depth = naming[1].count(".") if naming[1:] else naming[0].removeprefix("./").count("/")
    return [str(script.parents[depth]), *(naming if _PLACEHOLDER.search(" ".join(arguments)) else arguments)]
