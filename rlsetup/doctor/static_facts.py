"""Gather what can be learnt quickly, without importing the stack."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from rlsetup import journal
from rlsetup.components import registry
from rlsetup.doctor import neighbours, shadows, upkeep
from rlsetup.environment import host, packages, stored_spec, variables
from rlsetup.environment.facts import Package, StaticFacts
from rlsetup.environment.interpreter import StartFailure, Target
from rlsetup.environment.location import Location
from rlsetup.system import child

_DEADLINE_SECONDS = 60
_MODULES = (*registry.MODULES, "mujoco_py", "triton")
_CONDA_NAMES = {"pytorch": "torch", "mujoco-python": "mujoco"}


def take(target: Target, folder: Path) -> StaticFacts:
    """`folder` is where the user's scripts are."""
    around = _surroundings(target)
    distributions = list(packages.distributions((*target.search_path, target.site_packages)))
    copies = tuple(map(_package, distributions))
    torch = next((distribution for distribution in distributions if distribution.name == "torch"), None)
    variant = packages.torch_variant(torch) if torch else None
    found = {name: around["variables"][name] for name in variables.CERTIFICATES if around["variables"].get(name)}
    names, spec = {package.name for package in copies}, stored_spec.load(target.prefix)
    watched = [module for module, name in registry.MODULES.items() if name in registry.PLANNED or name in names]
    return StaticFacts(
        target=target,
        packages=copies,
        conda_versions=_conda_versions(target.prefix),
        importable=frozenset(around["origins"]),
        torch_variant=variant,
        foreign_torch=packages.is_foreign_torch({one.name: one for one in reversed(distributions)}, spec),
        providers=registry.providers(),
        spec=spec,
        interrupted=journal.interrupted(target.prefix),
        variables=around["variables"],
        absent_files=tuple(name for name, path in found.items() if not os.path.exists(path)),  # noqa: PTH110
        shadows=(
            *shadows.on_search_path({n: o for n, o in around["origins"].items() if n in watched}, copies),
            *shadows.in_folder(folder, watched, target.search_path, around["builtin_modules"]),
        ),
        leftovers=tuple(sorted(target.site_packages.glob("~*"))),
        upkeep=upkeep.faults(target),
        shell_python=neighbours.shell_python(target),
        stray_pip=neighbours.stray_pip(target),
        pythons_with_torch=() if "torch" in around["origins"] else neighbours.pythons_with_torch(target),
        free_bytes=_free_bytes(target.prefix, Path(tempfile.gettempdir())),
        long_paths=host.allows_long_paths(),
        remote_desktop=around["remote_desktop"],
    )


def _surroundings(target: Target) -> child.Event:
    suspects = {name for probe in registry.PROBES for name in probe.suspects}
    request = {"variables": [*variables.WATCHED, *suspects], "modules": _MODULES}
    report = child.launch(target.python, "checks.surroundings", request, deadline=_DEADLINE_SECONDS)
    if around := report.last("surroundings"):
        return around
    raise StartFailure(Location(target.python, target.origin), report.outcome)


def _package(distribution: packages.Distribution) -> Package:
    """Reading requirements is slow, and only the components' are judged."""
    requires = distribution.requirements() if distribution.name.removesuffix("-nightly") in registry.OWNERS else ()
    return Package(
        distribution.name, distribution.version, distribution.site, distribution.installer(), tuple(requires)
    )


def _conda_versions(prefix: Path) -> dict[str, str]:
    """What conda believes it has installed, from its records' names: NAME-VERSION-BUILD.json."""
    records = (record.name.rsplit("-", 2) for record in (prefix / "conda-meta").glob("*-*-*.json"))
    return {
        _CONDA_NAMES.get(name, name): version for name, version, _build in records if name not in ("mujoco", "glfw")
    }


def _free_bytes(*folders: Path) -> dict[Path, int]:
    free = {}
    for folder in folders:
        with contextlib.suppress(OSError):
            free[folder] = shutil.disk_usage(folder).free
    return free
