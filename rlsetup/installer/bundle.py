"""A folder with all that a computer without a network needs: the stack, rlsetup, and a script that starts both."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import shutil
from collections.abc import Mapping, Sequence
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
from rlsetup.installer import own_wheel, preflight, pylock_file, solver
from rlsetup.installer.installed import InstalledPackages
from rlsetup.installer.reconcile import Reconciler
from rlsetup.model.machine import Machine
from rlsetup.model.plan import InstallOptions, Plan
from rlsetup.model.spec import PYTHONS
from rlsetup.projects.model import Project
from rlsetup.system import state
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

_WHEELS = "wheels"
_MANIFEST = "bundle.json"
_SCRIPT = Path(__file__).with_name("bundle_script.py.txt")


@dataclass(frozen=True)
class Contents:
    machine: Machine
    plan: Plan
    stack: tuple[Wheel, ...]
    tools: Mapping[str, tuple[Wheel, ...]]
    """rlsetup's dependencies and pip, for each Python series that may run rlsetup there."""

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


def choose(machine: Machine, sources: Sources, options: InstallOptions, project: Project | None = None) -> Contents:
    if project:
        machine, solution = Reconciler(project, options, sources).for_another(machine)
    else:
        solution = solver.solve(InstalledPackages(machine), sources, solver.ChangeRequest(options))
    plan, stack = solution.plan, solution.wheels
    assert plan is not None
    # What the stack has too is shared where it can be; for the rest, the versions that work here.
    prefer = own_wheel.versions_in_use() | {wheel.name: wheel.version for wheel in stack}
    wanted = [*own_wheel.requirements(), "pip"]
    tools = {
        series: Resolver(dataclasses.replace(machine, python=series), sources, prefer=prefer).wheels(wanted)
        for series in _tool_pythons(machine)
    }
    return Contents(machine, plan, stack, tools)


def check_space(contents: Contents, folder: Path, sources: Sources) -> None:
    there = {path.name for path in (folder / _WHEELS).glob("*.whl")}
    copies = sum(wheel.size or 0 for wheel in contents.wheels if wheel.filename not in there)
    preflight.check_space([(sources.cache, download.missing_bytes(contents.wheels, sources)), (folder, copies)])


def write(contents: Contents, fetched: Sequence[Fetched], folder: Path) -> int:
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
        "install.py": _SCRIPT.read_bytes(),
        "README.txt": _readme(contents).replace("\n", "\r\n").encode("utf-8-sig"),
        "machine.json": json.dumps(machine_files.to_json(contents.machine), indent=1).encode(),
        stored_spec.LOCK_FILENAME: pylock_file.render(stack, (), contents.machine, contents.plan, bundle=folder),
    }
    for name, text in texts.items():
        state.write_whole(folder / name, text)
    names = sorted({own.name, *(copy.path.name for copy in copies.values())})
    state.save(manifest, {"os": contents.machine.os, "wheels": names, "tools": tools})
    for path in wheels.iterdir():
        if path.name in earlier.get("wheels", ()) and path.name not in names:
            path.unlink()
    return sum((wheels / name).stat().st_size for name in names)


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
    if _runs_rlsetup(machine.python):
        sentence = _("It needs Python {python} for {os} ({arch}), and no network.")
    else:
        sentence = _(
            "It needs Python {python} for {os} ({arch}), a second Python of {oldest} or newer, and no network."
        )
    return sentence.format(python=machine.python, os=machine.os, arch=machine.arch, oldest=own_wheel.OLDEST_PYTHON)


def _readme(contents: Contents) -> str:
    lines = [
        _("This folder installs these packages, checks them and trains an agent:"),
        *(f"    {name} {version}" for name, version in contents.plan.packages.items()),
        "",
        requirements_there(contents),
        _("Open a terminal in the folder where you want to work, and run install.py by its path:"),
        "    python install.py",
        "",
        _("Every other rlsetup command works the same way:"),
        "    python install.py doctor",
    ]
    return "\n".join(lines) + "\n"
