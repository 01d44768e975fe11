"""Choose the cure for a library that is missing or unfit: the least change that goes to the cause."""

from __future__ import annotations

from fnmatch import fnmatch
from pathlib import Path

from rlsetup.components.torch.builds import FORGOTTEN_LIBRARIES
from rlsetup.doctor import integrity
from rlsetup.doctor.dlls.facts import Suspect
from rlsetup.model.remedies import AddDllFolder, Preload, Reinstall, Remedy, Replan, SetAside
from rlsetup.system.language import _

Cure = tuple[str, Remedy | None]
"""Advice, and the repair that follows it if rlsetup may make it."""

REDISTRIBUTABLE = "https://aka.ms/vs/17/release/vc_redist.x64.exe"
BUILT_FOR_ONE_TORCH = {
    "torchrl": "torchrl-extension",
    "torchvision": "torchvision-mismatch",
    "torchaudio": "torchvision-mismatch",
}
_FROM_THE_DRIVER = ("nvcuda.dll", "nvml.dll")


def for_missing(suspect: Suspect) -> Cure:
    name = suspect.link.name.lower()
    if suspect.damage:
        return _reinstall(suspect.damage.package)
    if suspect.importer_owner == "torch" and any(fnmatch(name, pattern) for pattern in FORGOTTEN_LIBRARIES):
        advice = _("This release of torch needs {name} and doesn't bring it. Change to another release.")
        return advice.format(name=name), Replan(("torch",))
    if suspect.substitute:
        advice = _("A copy that fits is in {folder}, where Python doesn't look. Register that folder.")
        return advice.format(folder=suspect.substitute.parent), AddDllFolder(suspect.substitute.parent)
    if suspect.stray:
        return set_aside(suspect.stray)
    if name in _FROM_THE_DRIVER:
        return _("It comes with NVIDIA's driver: https://www.nvidia.com/drivers"), None
    advice = _("No installed package has {name}. Install the software that it comes with; never use a DLL site.")
    return advice.format(name=suspect.link.name), None


def for_unfit(suspect: Suspect) -> Cure:
    if suspect.outside and suspect.owner:
        advice = _("This {package} belongs to another Python. Clear PYTHONPATH, and set PYTHONNOUSERSITE=1.")
        return advice.format(package=suspect.owner), None
    if suspect.damage:
        return _reinstall(suspect.damage.package)
    if suspect.stray:
        return set_aside(suspect.stray)
    if suspect.substitute:
        return _preload(suspect.substitute)
    if suspect.owner and suspect.link.flaw == "lacks-symbols" and suspect.importer_owner not in (None, suspect.owner):
        advice = _("{package} was built for another release of {other}. Install a pair that matches.")
        remedy = Replan((suspect.importer_owner,)) if suspect.importer_owner in BUILT_FOR_ONE_TORCH else None
        return advice.format(package=suspect.importer_owner, other=suspect.owner), remedy
    if suspect.owner:
        return _reinstall(suspect.owner)
    return _("Update or remove the software that installed {path}.").format(path=suspect.link.path), None


def for_runtime(suspect: Suspect) -> Cure:
    if suspect.stray and suspect.stray == suspect.link.path:
        return set_aside(suspect.stray)
    install = _("Install Microsoft's Visual C++ Redistributable, which needs an administrator: {link}")
    install = install.format(link=REDISTRIBUTABLE)
    # python.exe has loaded vcruntime140.dll before any hook can run.
    if suspect.substitute and suspect.link.path and suspect.link.name.lower() != "vcruntime140.dll":
        return _preload(suspect.substitute)
    if suspect.link.path and not suspect.in_system:
        hidden = _("This copy hides the system's. Update the software that it came with (in conda: vc14_runtime).")
        return f"{hidden} {install}", None
    return install, None


def set_aside(stray: Path) -> Cure:
    return _("No package installed {path}. Move it out of the way.").format(path=stray), SetAside((stray,))


def _reinstall(package: str) -> Cure:
    return integrity.reinstall_advice([package]), Reinstall((package,))


def _preload(substitute: Path) -> Cure:
    return _("{path} fits. Have Python load it first.").format(path=substitute), Preload(substitute)
