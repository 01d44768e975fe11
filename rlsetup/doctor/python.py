"""The interpreter, and what surrounds it: the shell, the folder, the variables and the disk."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import PurePath

from rlsetup.components import registry
from rlsetup.environment import needs, variables
from rlsetup.environment.facts import StaticFacts
from rlsetup.known_issues.verdicts import failure, healthy, warning
from rlsetup.model.findings import Finding
from rlsetup.model.plan import TORCH_FAMILY
from rlsetup.model.remedies import Reinstall, Replan, Require, SetAside
from rlsetup.model.spec import PYTHONS
from rlsetup.model.versions import major_minor
from rlsetup.system.language import _

_OFF = ("", "0", "false", "no", "off")
_LOW_DISK_BYTES = 500_000_000
_WINDOWS_PATH_LIMIT = 259
_DEEPEST_MEMBER = 167  # A licence file in the wheel of torch 2.13.0.


def judge(static: StaticFacts) -> list[Finding]:
    checks = (
        _interruption,
        _upkeep,
        _shadows,
        _pip,
        _copies,
        _shared_folders,
        _variables,
        _certificates,
        _leftovers,
        _room,
    )
    first = unsupported(static) or _description(static)
    return [first, *(finding for check in checks for finding in check(static))]


def unsupported(static: StaticFacts) -> Finding | None:
    """A Python that the stack has no wheels for. One that has torch all the same is left to the probes."""
    target = static.target
    if target.bits == 32:
        reason = _("is a 32-bit Python")
    elif target.os == "windows" and target.arch == "arm64":
        reason = _("is a Python for Arm; the x64 one runs on this computer too")
    elif target.implementation != "cpython" or target.free_threaded:
        reason = _("isn't the standard build of CPython")
    elif major_minor(target.series) > max(map(major_minor, PYTHONS)):
        reason = _("is newer than the stack supports")
    else:
        return None
    if "torch" in static.importable:
        return None
    return failure(
        "no-matching-distribution",
        "python",
        f"{target.version} {reason}",
        _("PyTorch, TorchRL and MuJoCo don't all have wheels for it."),
        fix=_("Make a new environment from a 64-bit x86 Python. rlsetup finds or fetches one:"),
        commands=(("rlsetup", "install", "--env", "rl"),),
    )


def _description(static: StaticFacts) -> Finding:
    target = static.target
    summary = _("{version}, {bits}-bit, {kind}").format(version=target.version, bits=target.bits, kind=target.kind)
    if target.arch == "arm64":
        summary += ", Arm"
    if static.shell_python:
        summary += _("; `python` in this shell is another one, {path}").format(path=static.shell_python)
    return healthy("python", summary, str(target.python))


def _interruption(static: StaticFacts) -> Iterator[Finding]:
    if static.interrupted:
        summary = _("an install or repair was killed before it finished")
        yield failure(
            "install-interrupted",
            "python",
            summary,
            commands=(("rlsetup", "fix", "--python", str(static.target.python)),),
        )


def _upkeep(static: StaticFacts) -> Iterator[Finding]:
    yield from (finding for finding in static.upkeep if finding.area == "python")


def _shadows(static: StaticFacts) -> Iterator[Finding]:
    needed = {*registry.MODULES} - ({"gym", "torchaudio"} - static.importable)
    for shadow in static.shadows:
        # The stack trains in spite of a hidden standard module, as long as the script is in another folder.
        verdict = failure if shadow.module in needed else warning
        reach = (
            _("It is on Python's search path, so every script imports it.")
            if shadow.everywhere
            else _("Scripts in that folder import it in place of the real one.")
        )
        inside = shadow.everywhere and shadow.path.is_relative_to(static.target.site_packages)
        yield verdict(
            "module-shadowed",
            "python",
            _("{path} hides the module {module}").format(path=shadow.path, module=shadow.module),
            reach,
            fix=_("Rename it, for example to my_{name}.").format(name=shadow.path.name),
            remedy=SetAside((shadow.path,)) if inside else None,
        )


def _pip(static: StaticFacts) -> Iterator[Finding]:
    if static.stray_pip:
        yield warning(
            "pip-other-python",
            "python",
            _("`pip` in this shell belongs to another Python"),
            _("What {pip} installs doesn't reach this environment.").format(pip=static.stray_pip),
            commands=((str(static.target.python), "-m", "pip", "install", "PACKAGE"),),
        )


def _copies(static: StaticFacts) -> Iterator[Finding]:
    for name in registry.MODULES.values():
        copies = [package for package in static.packages if package.name == name]
        if not copies:
            continue
        used, by_conda = copies[0], static.conda_versions.get(name)
        listed = [f"{copy} ({copy.installer or '?'}): {copy.site}" for copy in copies]
        inside = used.site.is_relative_to(static.target.prefix)
        if by_conda and any(
            copy.installer in ("pip", "uv") and copy.version.partition("+")[0] != by_conda for copy in copies
        ):
            summary = _("both conda and pip have installed {name}").format(name=name)
            listed.append(f"{name} {by_conda} (conda)")
        # An environment's own copy may well hide that of the Python it was made from.
        elif len(copies) > 1 and (copies[1].site == used.site or not inside):
            summary = _("{name} is installed more than once").format(name=name)
        else:
            continue
        remedy = Replan((name,)) if name in (*registry.PLANNED, *TORCH_FAMILY) else Reinstall((name,))
        yield warning("duplicate-package", "python", summary, *listed, remedy=remedy if inside else None)


def _shared_folders(static: StaticFacts) -> Iterator[Finding]:
    """`pip check` passes these, and removing either package breaks the other."""
    for group in dict.fromkeys(needs.rivals(package.name) for package in static.packages):
        if len(owners := [name for name in group if any(one.name == name for one in static.packages)]) > 1:
            summary = _("{names} are installed in one folder").format(names=", ".join(owners))
            keep = max(owners, key=lambda name: "contrib" in name)  # It has all that the others have.
            yield warning("duplicate-package", "python", summary, remedy=Require((keep,), remove=tuple(owners)))


def _variables(static: StaticFacts) -> Iterator[Finding]:
    harms = {
        name: _(harm) for name, harm in variables.HARMFUL.items() if static.variables.get(name, "").lower() not in _OFF
    }
    for folder in map(PurePath, static.variables.get("PYTHONPATH", "").split(os.pathsep)):
        if folder.name.lower() == "site-packages" and not folder.is_relative_to(static.target.prefix):
            harms["PYTHONPATH"] = _("It mixes the packages of another Python into this one.")
    for name, harm in harms.items():
        yield warning("harmful-variable", "python", f"{name}={static.variables[name]}", harm, variables=((name, None),))


def _certificates(static: StaticFacts) -> Iterator[Finding]:
    for name in static.absent_files:
        summary = _("{name} names a file that isn't there, so downloads will fail").format(name=name)
        fix = _("Point the variable at your organisation's certificate, or remove it:")
        yield warning("download-failed", "python", summary, static.variables[name], fix=fix, variables=((name, None),))


def _leftovers(static: StaticFacts) -> Iterator[Finding]:
    if static.leftovers:
        summary = _("an install that was cut short left {names} behind").format(
            names=", ".join(path.name for path in static.leftovers)
        )
        cause = _("pip leaves these when a running program holds a package's files open.")
        yield warning("install-access-denied", "python", summary, cause, remedy=SetAside(static.leftovers))


def _room(static: StaticFacts) -> Iterator[Finding]:
    if full := [(folder, free) for folder, free in static.free_bytes.items() if free < _LOW_DISK_BYTES]:
        folder, free = full[0]
        yield warning(
            "disk-full",
            "python",
            _("only {megabytes} MB are free in {folder}").format(megabytes=free // 1_000_000, folder=folder),
        )
    length = len(str(static.target.site_packages))
    if not static.long_paths and length + 1 + _DEEPEST_MEMBER > _WINDOWS_PATH_LIMIT:
        summary = _("the path of site-packages has {length} characters, too many for some PyTorch releases")
        yield warning("long-path", "python", summary.format(length=length), str(static.target.site_packages))
