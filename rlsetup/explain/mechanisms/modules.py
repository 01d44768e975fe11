"""A module that is missing: the package that provides it, the folder that it lies in, or that nobody knows it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from rlsetup.components import imports, registry, rules
from rlsetup.environment import needs
from rlsetup.explain import fitting
from rlsetup.explain.clues import Clues
from rlsetup.explain.mechanisms import drift
from rlsetup.explain.mechanisms.base import Answer, Mechanism
from rlsetup.explain.model import settled
from rlsetup.explain.surroundings import Surroundings
from rlsetup.known_issues import catalogue
from rlsetup.model.findings import Finding
from rlsetup.model.remedies import Reinstall, Require
from rlsetup.projects.scripts import STANDARD
from rlsetup.system.language import _

_STACK = (*registry.PLANNED, "torchvision", "torchaudio", "gym", "glfw", "stable-baselines3", "dm-control")
_USUAL_OWN_NAMES = re.compile(r"utils?|common|envs?|models?|configs?|src|scripts|agents?|algo\w*|lib|core|tools")
_WEB_PROJECT = r"/(?:views|manage|wsgi|urls)\.py|packages/(?:django|flask)/"
_ASKED_FOR = (
    r"([\w-]+)['\"`]? (?:is |are |package |was )?not (?:installed|found)",
    r"[Mm]issing ([\w-]+) installation|requires ([\w-]+) to be installed",
    r"install (?:-U |--upgrade |the )?['\"`]?([\w-]+(?:\[[\w-]+\])?)(?:['\"`]? and ['\"`]?([\w-]+))?",
)


def _no_module(found: re.Match[str], clues: Clues) -> Answer | None:
    unquoted = re.search(r"No module named ([\w.]+)", clues.message)
    module = found["module"] or (unquoted[1].rstrip(".") if unquoted else "")
    if module.partition(".")[0] == "google" and clues.in_traceback("google.colab"):
        summary, fix = _("`google.colab` exists only on Google Colab."), _("Remove the lines that use it.")
        return Answer(settled("project-unsupported", summary, fix))
    if module.partition(".")[0] == "google" and clues.in_traceback("google.protobuf"):
        module = "google.protobuf"
    elif "." in module:
        is_foreign = not (clues.around.can_import(module.partition(".")[0]) or module.partition(".")[0] in STANDARD)
        unknown = Answer(_unknown(module), weak=True) if is_foreign and clues.is_about("TRAINING") else None
        return drift.of_name(module, clues) or unknown
    if not (module and _is_ours(module, clues)):
        return None
    is_in_a_path = not clues.around.target and (_USUAL_OWN_NAMES.fullmatch(module) or clues.in_log(f"/{module}[/>]"))
    finding = missing(module, clues.around, clues.frames.raiser, looks_own=bool(is_in_a_path))
    return Answer(finding, weak=finding.id == "module-unknown")


def _is_ours(module: str, clues: Clues) -> bool:
    """A web shop misses modules too."""
    is_telling = module in registry.providers() and module not in imports.EVERYDAY and not clues.in_log(_WEB_PROJECT)
    return is_telling or bool(drift.SOUNDS_LIKE_RL.search(module)) or clues.is_about("TRAINING")


def missing(module: str, around: Surroundings, importer: str = "", *, looks_own: bool = False) -> Finding:
    importer = importer and around.package_of(importer)
    declared = {needs.project(need): need for need in around.declared_by(importer)}
    line = registry.providers().get(module)
    name = needs.project(Requirement(line)) if line else canonicalize_name(module)
    if (replacement := rules.replacement_of(name, around.os)) and (line or module in STANDARD):
        summary = _("The code needs {name}.").format(name=module)
        return settled("project-unsupported", f"{summary} {_(replacement.reason)}", _advice_without(replacement))
    if not around.version(name) and (folder := around.program.folder_with(module)):
        return _own(module, folder)
    if around.target and around.version(name) and (line or name in declared) and name != "setuptools":
        return _installed(module, name, around)
    if line or name in declared:
        wanted = f"{name}{declared[name].specifier}" if name in declared else line if line != name else None
        finding = _absent(module, wanted or fitting.floor_of(name), importer, around)
        return replace(finding, id="dependency-too-new" if module == "pkg_resources" else _kind(name, name in declared))
    if module in STANDARD:
        return _of_python(module)
    return _own(module, None) if looks_own else _unknown(module)


def _absent(module: str, requirement: str, importer: str, around: Surroundings) -> Finding:
    name = needs.project(Requirement(requirement))
    summary = _("The module `{module}` comes with the package {package}, which this Python doesn't have.")
    summary, fix = summary.format(module=module, package=name), _("Install it.")
    if importer:
        summary += " " + _("{package} imports it.").format(package=importer)
    if name == "gym":
        fix = _(
            "gym is no longer maintained, and fails with NumPy 2. Install a release that suits the code, with NumPy 1. "
            "Or write `import gymnasium as gym`, if the code takes five values from `step()`."
        )
    if not around.target:
        fix += " " + _(
            "If it is installed already, the program or the notebook's kernel ran with another interpreter than pip's."
        )
    return settled("extra-missing", summary, fix, remedy=_installing([requirement], around))


def _installing(requirements: Sequence[str], around: Surroundings, signs: Sequence[str] = ()) -> Require:
    """With all else that the program lacks, so that it needn't be started again for each."""
    least = Require(fitting.completed(requirements, around.without_program(), signs))
    named = needs.by_name([*map(fitting.floor_of, fitting.all_missing(around)), *requirements])
    everything = fitting.completed(map(str, named.values()), around, signs)
    return least if everything == least.requirements else Require(everything, otherwise=least)


def _kind(name: str, is_declared: bool) -> str:
    kinds = {"box2d": "box2d-build", **dict.fromkeys(_STACK, "torch-missing")}
    return kinds.get(name, "dependency-missing" if is_declared or name in imports.OF_THE_STACK else "extra-missing")


def _installed(module: str, name: str, around: Surroundings) -> Finding:
    if around.can_import(module.partition(".")[0]) and not around.ran_here:
        return drift.of_another_python(name, around)
    name = next(one for one in (name, *needs.rivals(name), f"{name}-nightly") if one in around.installed)
    summary = _("{package} is listed as installed, but its module `{module}` is gone.")
    summary = summary.format(package=around.label(name), module=module)
    return settled("package-damaged", summary, _("Reinstall it."), remedy=Reinstall((name,)))


def _advice_without(replacement: rules.Replacement) -> str:
    if replacement.by:
        return _("`rlsetup install --project .` makes an environment in which the code runs on {name}.").format(
            name=replacement.by
        )
    return _("No package cures this here. Take that way round, or change the code to do without it.")


def _of_python(module: str) -> Finding:
    summary = _("`{module}` is part of Python, but not of this one: of another version, system or build.")
    fix = _(
        "Use a Python that has it. `rlsetup install --project .` chooses the version that the code was written for."
    )
    return settled("python-version", summary.format(module=module), fix)


def _own(module: str, folder: Path | None) -> Finding:
    summary = _("`{module}` is the project's own, and Python searches only the script's folder for such modules.")
    fix = _(
        "Start the script from the folder that holds `{module}`, with `-m` and its dotted name. Or put that folder on "
        "PYTHONPATH, or install the project as its README says. Don't install a package of that name from the index."
    )
    finding = settled("module-local", summary.format(module=module), fix.format(module=module))
    return replace(finding, variables=(("PYTHONPATH", str(folder)),) if folder else ())


def _unknown(module: str) -> Finding:
    summary = _("This Python has no module `{module}`, and rlsetup knows no package that provides it.")
    return settled("module-unknown", summary.format(module=module), _(catalogue.get("module-unknown").remedy))


def _asked_for(found: re.Match[str], clues: Clues) -> Answer | None:
    """A library's own "please install X"."""
    around, asker = clues.around, clues.around.package_of(clues.frames.raiser)
    words = [word for pattern in _ASKED_FOR for one in re.finditer(pattern, clues.message) for word in one.groups()]
    extras = [word for word in words if word and "[" in word]
    named = (_package_called(word, clues) for word in words if word and "[" not in word)
    absent = [name for name in dict.fromkeys(named) if name and name != asker and not around.version(name)]
    is_a_complaint = clues.error or (clues.log.last_error() is None and "is not installed" in clues.message)
    if not (absent and is_a_complaint and clues.is_about("TRAINING")):
        return None
    summary = _("This feature needs {packages}, which the library doesn't install by itself.")
    remedy = _installing(list(map(fitting.floor_of, absent)), around, extras)
    summary = summary.format(packages=", ".join(absent))
    return Answer(settled(_kind(absent[0], False), summary, _("Install it."), remedy=remedy))


def _package_called(word: str, clues: Clues) -> str | None:
    """Only a name that rlsetup knows, whatever a message says."""
    name: str = canonicalize_name(word)
    modules: dict[str, str] = {canonicalize_name(module): line for module, line in registry.providers().items()}
    name = needs.project(Requirement(modules[name])) if name in modules else name
    replacement = rules.replacement_of(name, clues.around.os)
    name = canonicalize_name(replacement.by) if replacement else name
    return name if name in registry.distributions() else None


MISSING = Mechanism([r"Nomodulenamed(?:'(?P<module>[\w.]{1,200})')?"], _no_module)
ASKED_FOR = Mechanism(
    [
        r"notinstalled|NotInstalled|(?:[Pp]lease|must|needto|pip3?|conda)install|Missing\w{1,30}installation|tobeinstalled"
    ],
    _asked_for,
)
