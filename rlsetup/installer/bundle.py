"""A folder with all that a computer without a network needs: the stack, rlsetup, and a script that starts both."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import shutil
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from rlsetup.accelerators import machine_files
from rlsetup.environment import stored_spec
from rlsetup.indexes import download
from rlsetup.indexes.model import Fetched, Wheel
from rlsetup.indexes.resolver import Resolver
from rlsetup.indexes.settings import Sources
from rlsetup.indexes.transfer import sha256_of
from rlsetup.installer import create_env, own_wheel, preflight, pylock_file, solver
from rlsetup.installer.installed import InstalledPackages
from rlsetup.installer.reconcile import Reconciler
from rlsetup.journal import files
from rlsetup.model.machine import Machine
from rlsetup.model.plan import InstallOptions, Plan
from rlsetup.model.spec import PYTHONS
from rlsetup.projects.model import Project
from rlsetup.system import state
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

_WHEELS = "wheels"
_MANIFEST = "bundle.json"


@dataclass(frozen=True)
class Contents:
    machine: Machine
    plan: Plan
    stack: tuple[Wheel, ...]
    tools: Mapping[str, tuple[Wheel, ...]]
    """rlsetup's dependencies and pip, for each Python series that may run rlsetup there."""
    pythons: tuple[str, ...] = ()
    """The series that it carries."""

    @property
    def wheels(self) -> list[Wheel]:
        return list(dict.fromkeys(wheel for group in (self.stack, *self.tools.values()) for wheel in group))


def check_folder(folder: Path) -> bool:
    """Only a new folder, an empty one or an earlier bundle is written to. Returns whether a finished one is there."""
    if folder.is_file() or (
        folder.is_dir() and any(folder.iterdir()) and "tools" not in state.load(folder / _MANIFEST)
    ):
        message = _("{path} holds other files, so it is left alone.").format(path=folder)
        raise BadInput(message, _("Name a new or empty folder with --out."))
    preflight.check_writable(folder)
    return (folder / stored_spec.LOCK_FILENAME).exists()


def choose(
    machine: Machine,
    sources: Sources,
    options: InstallOptions,
    project: Project | None = None,
    *,
    with_python: bool = False,
) -> Contents:
    if with_python and machine.os != "windows":
        raise BadInput(_("--with-python is for Windows computers, and this bundle is for {os}.").format(os=machine.os))
    if project:
        machine, solution = Reconciler(project, options, sources).for_another(machine)
    else:
        solution = solver.solve(InstalledPackages(machine), sources, solver.ChangeRequest(options))
    plan, stack = solution.plan, solution.wheels
    assert plan is not None
    if plan.wanted.accelerator:
        warning = _("Offline there is no CPU build to go back to, so take a second bundle, made with --cpu.")
        plan = dataclasses.replace(plan, warnings=(*plan.warnings, warning))
    # What the stack has too is shared where it can be; for the rest, the versions that work here.
    prefer = own_wheel.versions_in_use() | {wheel.name: wheel.version for wheel in stack}
    wanted = [*own_wheel.requirements(), "pip"]
    tools = {
        series: Resolver(dataclasses.replace(machine, python=series), sources, prefer=prefer).wheels(wanted)
        for series in _tool_pythons(machine)
    }
    pythons = {machine.python, machine.python if machine.python in tools else PYTHONS[0]} if with_python else ()
    return Contents(machine, plan, stack, tools, tuple(sorted(pythons, key=Version)))


def fetch_pythons(contents: Contents, sources: Sources) -> list[Path]:
    """Unpacked, since the other computer may have nothing to unpack them with."""
    found = []
    for series in contents.pythons:
        folder = sources.downloads / f"python-{series}"
        create_env.fetch_python(series, sources, folder)
        # Beside each release, uv keeps a link that is named after its series.
        found.append(max(folder.glob(f"cpython-{series}.*"), key=lambda path: Version(path.name.split("-")[1])))
    return found


def check_space(contents: Contents, folder: Path, sources: Sources) -> None:
    there = {path.name for path in (folder / _WHEELS).glob("*.whl")}
    copies = sum(wheel.size or 0 for wheel in contents.wheels if wheel.filename not in there)
    preflight.check_space([(sources.cache, download.missing_bytes(contents.wheels, sources)), (folder, copies)])


def write(contents: Contents, fetched: Sequence[Fetched], pythons: Sequence[Path], folder: Path) -> int:
    """Make the bundle, or bring an earlier one up to date, and return its size in bytes."""
    manifest, wheels = folder / _MANIFEST, folder / _WHEELS
    earlier = state.load(manifest)
    if not earlier:
        state.save(manifest, {"tools": {}})  # If this run is cut short, the next may finish the folder.
    wheels.mkdir(exist_ok=True)
    copies = {wheel: _copy(item, wheels) for wheel, item in zip(contents.wheels, fetched, strict=True)}
    own = own_wheel.write(wheels)
    own_hash = {own.name: sha256_of(own).hexdigest()}
    tools = {
        series: own_hash | {copies[wheel].path.name: copies[wheel].wheel.sha256 for wheel in group}
        for series, group in contents.tools.items()
    }
    stack = [copies[wheel] for wheel in contents.stack]
    texts = {
        "install.py": own_wheel.starter("start.py").read_bytes(),
        **({"start.cmd": own_wheel.starter("start.cmd").read_bytes()} if contents.machine.os == "windows" else {}),
        "README.txt": _readme(contents).replace("\n", "\r\n").encode("utf-8-sig"),
        "machine.json": json.dumps(machine_files.to_json(contents.machine), indent=1).encode(),
        stored_spec.LOCK_FILENAME: pylock_file.render(stack, (), contents.machine, contents.plan, bundle=folder),
    }
    for name, text in texts.items():
        state.write_whole(folder / name, text)
    names = sorted({own.name, *(copy.path.name for copy in copies.values())})
    carried = _copy_pythons(pythons, folder, earlier.get("pythons", ()))
    state.save(manifest, {"os": contents.machine.os, "wheels": names, "tools": tools, "pythons": carried})
    for path in wheels.iterdir():
        if path.name in earlier.get("wheels", ()) and path.name not in names:
            path.unlink()
    parts = [*(wheels / name for name in names), *(folder / name for name in carried)]
    return sum(path.stat().st_size for part in parts for path in files.within(part))


def _copy_pythons(pythons: Sequence[Path], folder: Path, earlier: Collection[str]) -> dict[str, str]:
    """Returns each folder's version. The newest goes into `python`, which is where start.cmd looks."""
    for path in [path for path in folder.glob("python*") if path.name in earlier]:
        files.delete(path)
    carried = dict(zip(("python", "python-older"), reversed(pythons), strict=False))
    for name, python in carried.items():
        # On Linux, uv adds a link that leads nowhere.
        links = shutil.ignore_patterns(*(path.name for path in python.iterdir() if path.is_symlink()))
        shutil.copytree(python, folder / name, ignore=links, copy_function=shutil.copyfile, dirs_exist_ok=True)
    return {name: python.name.split("-")[1] for name, python in carried.items()}


def _tool_pythons(machine: Machine) -> list[str]:
    """The stack may be for a Python that is too old for rlsetup, and then any newer one may be the second."""
    recent = sorted((series for series in PYTHONS if _runs_rlsetup(series)), key=Version)
    return [machine.python] if _runs_rlsetup(machine.python) else recent


def _runs_rlsetup(series: str) -> bool:
    return Version(series) >= Version(own_wheel.OLDEST_PYTHON)


def _copy(item: Fetched, folder: Path) -> Fetched:
    """A real copy, never a link: the bundle is handed around, and the cache must not change with it."""
    path = folder / item.path.name
    expected = item.wheel.sha256 if item.wheel.filename == path.name else sha256_of(item.path).hexdigest()
    if not (path.exists() and sha256_of(path).hexdigest() == expected):
        draft = folder / "partial"
        try:
            shutil.copyfile(item.path, draft)
            state.rename(draft, path)
        finally:
            with contextlib.suppress(OSError):
                draft.unlink()
    wheel = Wheel(item.wheel.name, item.wheel.version, path.name, path.as_uri(), expected, path.stat().st_size)
    return Fetched(wheel, path)


def requirements_there(contents: Contents) -> str:
    """What the other computer must have already, in a sentence."""
    machine = contents.machine
    if contents.pythons:
        sentence = _("It brings Python {python} for {os} ({arch}), and needs no network and nothing installed.")
    elif _runs_rlsetup(machine.python):
        sentence = _("It needs Python {python} for {os} ({arch}), and no network.")
    else:
        sentence = _(
            "It needs Python {python} for {os} ({arch}), a second Python of {oldest} or newer, and no network."
        )
    return sentence.format(python=machine.python, os=machine.os, arch=machine.arch, oldest=own_wheel.OLDEST_PYTHON)


def first_command(contents: Contents) -> list[str]:
    return [r".\start.cmd"] if contents.machine.os == "windows" else ["python3", "install.py"]


def _readme(contents: Contents) -> str:
    lines = [
        _("This folder installs these packages, checks them and trains an agent:"),
        *(f"    {name} {version}" for name, version in contents.plan.packages.items()),
        "",
        requirements_there(contents),
        _("Open a terminal in the folder where you want to work, and run this by its path:"),
        f"    {' '.join(first_command(contents))}",
        "",
        _("Every other rlsetup command works the same way:"),
        f"    {' '.join(first_command(contents))} doctor",
    ]
    return "\n".join(lines) + "\n"
