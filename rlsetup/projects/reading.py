"""Read a repository, one of its folders or scripts, or a requirements file alone."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rlsetup.components import registry
from rlsetup.projects import code, declared, tree
from rlsetup.projects.code import Import, Need
from rlsetup.projects.declared import conda, manifests, pip, prose
from rlsetup.projects.declared.model import Declarations
from rlsetup.projects.scripts import Scripts
from rlsetup.system import paths, textfiles
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

_MOST_SETTINGS_FILES = 200
_MOST_FOLDERS_UP = 4
_HYDRA_PLUGIN = re.compile(r"hydra/(?:launcher|sweeper): (?:submitit|joblib|optuna)")


@dataclass(frozen=True)
class Use:
    """What one file, or one command, takes from outside the project."""

    file: Path
    is_core: bool
    """The first script can't start without it."""
    imports: tuple[Import, ...] = ()
    signs: frozenset[str] = frozenset()
    tasks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Project:
    """The same on any computer."""

    root: Path
    folder: Path
    """Where its environment goes."""
    declarations: Declarations
    uses: Sequence[Use] = ()
    script: Path | None = None
    """The one to start with. None for a requirements file alone."""
    start: Sequence[str] = ()
    search_path: Sequence[Path] = ()
    committed: str | None = None
    scripts_read: tuple[int, int] = (0, 0)
    """How many, of how many."""
    subprojects: Sequence[Path] = field(default_factory=list)
    """Folders with requirements of their own, which are left out."""
    is_collection: bool = False
    """A folder was asked for, whose other scripts may each need an extra."""

    def name(self, path: Path) -> str:
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()


def read(path: Path | None, requirements: Sequence[Path] = ()) -> Project:
    """`requirements` take the place of what the project declares."""
    declarations = Declarations(strict=True)
    for file in map(paths.typed, requirements):
        if not (file.suffix in (".yml", ".yaml") and conda.read(file, declarations)):
            manifests.read_package(file.parent, declarations) if _is_manifest(file) else pip.read(file, declarations)
    declarations.strict = False
    if path is not None:
        return _read_code(paths.typed(path), declarations)
    if not (declarations.lines or declarations.packages):
        raise BadInput(_("{path} names no package.").format(path=requirements[0]))
    root = paths.typed(requirements[0]).parent
    return Project(root, root, declarations, search_path=list(declarations.packages))


def folder_of(path: Path) -> Path:
    path = paths.typed(path)
    return path.parent if path.is_file() else path


def looks_like_one(folder: Path) -> bool:
    return any(map(declared.declares, _files_beside(folder))) or any(
        file.suffix in (".py", ".ipynb") for file in _files_beside(folder)
    )


def _read_code(scope: Path, declarations: Declarations) -> Project:
    if scope.is_file():
        _check_script(scope)
    elif not scope.is_dir():
        raise BadInput(_("There is no folder or script {path}.").format(path=scope))
    folder = folder_of(scope)
    root = _root_of(folder)
    files = list(dict.fromkeys([*([] if scope == root else tree.files_in(folder)), *tree.files_in(root)]))
    scripts = Scripts(root, [scope, *files] if scope.is_file() else files, registry.providers())
    declaring = list(filter(declared.declares, files))
    subprojects = _subprojects(folder, declaring) if scope.is_dir() else []
    readmes = _readmes(files, {folder, root})
    commands = {
        script: arguments
        for readme, text in reversed(readmes.items())
        for arguments in reversed(list(prose.commands(text)))
        if (script := scripts.named(arguments, readme.parent)) and script.is_relative_to(scope)
    }
    candidates, unread = ([scope], []) if scope.is_file() else scripts.within(scope)
    own = [file for file in candidates if not _is_in(file, subprojects)]
    script = scripts.first(
        own or candidates, [one for one in reversed(commands) if not own or not _is_in(one, subprojects)]
    )
    home = next((one for one in subprojects if script and script.is_relative_to(one)), folder)
    own = own or [file for file in candidates if file.is_relative_to(home)]
    if not declarations.files and not (script and manifests.read_inline(script, scripts[script].text, declarations)):
        lists = (declared.files_of(one, declaring) for one in (home, *home.parents) if one.is_relative_to(root))
        declared.read(next(filter(None, lists), ()), declarations)
    if not (script or declarations.lines):
        raise BadInput(_("{path} holds no Python script, notebook or list of requirements.").format(path=scope))
    committed = tree.last_changed(root, [one for one in declarations.files if one.is_relative_to(root)] or own[:50])
    for file, text in readmes.items():
        prose.read(file, text, {*registry.distributions(), "python"}, declarations)
    if script and script.suffix == ".ipynb":
        prose.read(script, scripts[script].text, (), declarations)
    start = _start(script, commands.get(script)) if script else []
    uses = list(_uses(scripts, script, own, start, scope.is_file())) if script else []
    others = [file for file in files if file.is_relative_to(home) and not _is_in(file, set(subprojects) - {home})]
    uses += _uses_of_settings(others, readmes, with_tasks=scope.is_dir())
    search_path = list(dict.fromkeys([*declarations.packages, *scripts.search_path]))
    left_out = [one for one in subprojects if one != home]
    read = {use.file for use in uses if use.file.suffix in (".py", ".ipynb")}
    counts = len(read), len({*read, *candidates, *unread})
    return Project(
        root, folder, declarations, uses, script, start, search_path, committed, counts, left_out, scope.is_dir()
    )


def _check_script(file: Path) -> None:
    if file.suffix.lower() not in (".py", ".ipynb"):
        message = _("--project takes a folder, a script or a notebook, not {path}.").format(path=file)
        raise BadInput(message, _("For a list of requirements, use -r."))
    code.read(file)


def _is_manifest(file: Path) -> bool:
    return file.name in ("pyproject.toml", "setup.py", "setup.cfg") and file.is_file()


def _root_of(folder: Path) -> Path:
    """A subfolder goes by the requirements and the README of the repository that it is in."""
    for one in (folder, *folder.parents[:_MOST_FOLDERS_UP]):
        if one != folder and (one == Path.home() or one == one.parent):
            break
        if (one / ".git").exists() or any(map(declared.declares, _files_beside(one))):
            return one
    return folder


def _files_beside(folder: Path) -> list[Path]:
    return [Path(entry.path) for entry in tree.entries(folder) if entry.is_file()]


def _subprojects(folder: Path, declaring: Sequence[Path]) -> list[Path]:
    own = declared.files_of(folder, declaring)
    lists = (file for file in declaring if file.suffix == ".txt" and file not in own and file.parent != folder)
    return list(
        dict.fromkeys(
            file.parent
            for file in lists
            if file.is_relative_to(folder) and file.parent.name not in ("requirements", "docs", "doc", "tests")
        )
    )


def _is_in(file: Path, folders: Iterable[Path]) -> bool:
    return any(map(file.is_relative_to, folders))


def _readmes(files: Iterable[Path], folders: set[Path]) -> dict[Path, str]:
    """The nearest first."""
    found = (file for file in files if file.name.lower().startswith(("readme", "install")) and file.parent in folders)
    return {file: _text(file) for file in found if file.suffix.lower() in (".md", ".rst", ".txt")}


def _text(file: Path) -> str:
    with contextlib.suppress(BadInput):
        return textfiles.read(file)
    return ""


def _start(script: Path, arguments: Sequence[str] | None) -> list[str]:
    """The folder to be in, then Python's arguments. A README's placeholders, such as `<name>`, end them."""
    if not arguments:
        return [str(script.parent), script.name]
    depth = arguments[1].count(".") if arguments[0] == "-m" else arguments[0].removeprefix("./").count("/")
    is_whole = not (
        re.search(r"[$\[{]", " ".join(arguments)) or arguments[-1].endswith("=") or arguments[-1].startswith("-")
    )
    return [str(script.parents[depth]), *(arguments if is_whole else arguments[: 2 if arguments[0] == "-m" else 1])]


def _uses(scripts: Scripts, first: Path, others: Sequence[Path], start: Sequence[str], alone: bool) -> Iterator[Use]:
    core = dict.fromkeys(scripts.reached_from(first, Need.ALWAYS))
    reached = dict.fromkeys(scripts.reached_from(first, Need.CONDITIONAL))
    tried = {file for file in scripts.reached_from(first, Need.TRIED) if file not in reached}
    yield Use(first, True, signs=frozenset([first.suffix]), tasks=tuple(code.TASK_ID.findall(" ".join(start[1:]))))
    for file in dict.fromkeys([*core, *reached, *sorted(tried), *(() if alone else others)]):
        read = scripts[file]
        imports = tuple(scripts.outside_imports(file, first if file in reached or file in tried else file))
        if file in tried and not read.has_main:
            imports = tuple(replace(one, need=Need.TRIED) for one in imports)
        yield Use(file, file in core, imports, frozenset(read.signs), tuple(read.tasks))


def _uses_of_settings(files: Iterable[Path], readmes: dict[Path, str], *, with_tasks: bool) -> Iterator[Use]:
    """Shell scripts, YAML and a README's commands name the other tasks that the code is meant for."""
    settings = [file for file in files if file.suffix in (".sh", ".yml", ".yaml")][:_MOST_SETTINGS_FILES]
    texts = {file: _text(file) for file in settings}
    texts |= {file: "\n".join(map(" ".join, prose.commands(text))) for file, text in readmes.items()}
    for file, text in texts.items():
        signs = {
            *_HYDRA_PLUGIN.findall(text),
            *(["MUJOCO_GL=egl"] if "MUJOCO_GL" in text + readmes.get(file, "") else []),
        }
        tasks = tuple(dict.fromkeys(code.TASK_ID.findall(text))) if with_tasks else ()
        if signs or tasks:
            yield Use(file, False, signs=frozenset(signs), tasks=tasks)
