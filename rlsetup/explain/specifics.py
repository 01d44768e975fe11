"""Make a match specific, with the names and numbers in the log."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from packaging.requirements import Requirement

from rlsetup.environment import needs, packages
from rlsetup.explain import builds, installs
from rlsetup.explain.clues import Clues
from rlsetup.explain.mechanisms import drift
from rlsetup.explain.model import adding, match_of, settled
from rlsetup.known_issues import catalogue
from rlsetup.known_issues.model import Signature
from rlsetup.model.findings import Finding
from rlsetup.model.remedies import Reinstall
from rlsetup.system.language import N_, _

_DLL = (
    (r"Errorloading'[^']{0,400}?(?P<name>[\w.+-]{1,80}\.dll)'", N_("Windows was loading {name}.")),
    (r"Couldnotfindmodule'[^']{0,400}?(?P<name>[\w.+-]{1,80}\.dll)'", N_("Windows was loading {name}.")),
    (r"whileimporting(?P<name>\w{1,80}):", N_("Windows was loading the extension module {name}.")),
)
# For each issue: patterns for text without white space, and what the first one to match tells.
_FACTS: dict[str, tuple[tuple[str, str], ...]] = {
    **dict.fromkeys(
        ("dll-missing", "dll-init-failed", "dll-wrong-version", "dll-wrong-arch", "dll-blocked"),
        _DLL,
    ),
    "module-shadowed": (
        (
            r"(?:module|;|from)'(?P<name>\w{1,80})'(?:from|has|is|\()",
            N_("Look for your own {name}.py, or a folder named {name}."),
        ),
    ),
    "numpy-abi": ((r"runinNumPy(?P<name>2\.\d\d?\.\d)", N_("The installed NumPy is {name}.")),),
    "mujoco-gl-invalid": ((r"MUJOCO_GL:(?P<name>egl|osmesa|glx|cgl|wgl)", N_("It is set to {name}.")),),
    "wrapper-attribute": ((r"objecthasnoattribute'(?P<name>\w{1,80})'", N_("Here, that is `env.unwrapped.{name}`.")),),
    "loss-broadcast": (
        (
            r"targetsize\(torch\.Size\((?P<target>\[[\d,]*\])\)\)"
            r"thatisdifferenttotheinputsize\(torch\.Size\((?P<input>\[[\d,]*\])",
            N_("The target has shape {target} and the prediction {input}."),
        ),
    ),
    "shape-mismatch": (
        (
            r"multiplied\(\d+x(?P<given>\d+)and(?P<wanted>\d+)x",
            N_("The input has {given} features, and the layer was built for {wanted}."),
        ),
    ),
    "mujoco-api-changed": ((r"hasnoattribute'(?P<name>\w{1,80})'", N_("The installed mujoco has no `{name}`.")),),
    "vc-runtime-old": ((r"(?i)(?P<name>(?:vcruntime|msvcp)140\w{0,12}\.dll)", N_("The message names {name}.")),),
    "weights-only-load": ((r"GLOBAL(?P<name>[\w.]{1,120}?)wasnot", N_("This file holds {name}.")),),
}


def of(id: str, signature: Signature, clues: Clues) -> Finding:
    match = match_of(
        id, _(signature.note), fix=_(signature.cure), exact=bool(signature.cure), rewrite=signature.rewrite
    )
    if signature.requires:
        match = _with_requirement(match, signature.requires, clues)
    for pattern, sentence in () if match.exact else _FACTS.get(id, ()):
        if found := clues.in_message(pattern) or clues.in_log(pattern):
            match = adding(match, _(sentence).format(**found.groupdict()))
            break
    tailor = None if match.exact else _TAILORS.get(id)
    return installs.with_project(tailor(match, clues) if tailor else match, clues)


def _with_requirement(match: Finding, requirement: str, clues: Clues) -> Finding:
    """gym may be installed and unused, beside Gymnasium."""
    around, name = clues.around, needs.project(Requirement(requirement))
    is_in_use = name != "gym" or match.exact or "gym" in (*clues.frames.libraries, *around.program.modules)
    if around.lacks(name) or not is_in_use:
        return match
    if around.version(name):
        match = adding(match, _("Installed is {package}.").format(package=around.label(name)))
    return replace(match, remedy=drift.either(requirement, around.package_of(clues.frames.caller_of(name)), around))


def _absent_library(match: Finding, clues: Clues) -> Finding:
    """Windows blames "one of its dependencies" for a DLL that is itself absent."""
    named = re.search(r"""(?:Error loading "|Could not find module ')([^"']+\.dll)""", clues.message)
    path, target = Path(named[1] if named else ""), clues.around.target
    if not (target and path.is_relative_to(target.prefix)) or path.exists():
        return match
    owners = (name for name, package in clues.around.installed.items() if path in (one.path for one in package.files()))
    summary = _("{path} itself isn't there.").format(path=path)
    if owner := next(owners, None):
        cause = _(catalogue.get("package-damaged").cause)
        return settled("package-damaged", f"{summary} {cause}", _("Reinstall it."), remedy=Reinstall((owner,)))
    return match_of("dll-absent", summary)


def _wrapper_attribute(match: Finding, clues: Clues) -> Finding:
    found = clues.in_message(r"objecthasnoattribute'(\w{1,80})'")
    return replace(match, rewrite=(rf"(?<!unwrapped)\.{found[1]}\b", f".unwrapped.{found[1]}")) if found else match


def _cpu_build(match: Finding, clues: Clues) -> Finding:
    torch = clues.around.installed.get("torch")
    if torch and packages.torch_variant(torch) != "cpu":
        return match_of("gpu-not-visible", _("The installed torch is {version}.").format(version=torch.version))
    return builds.for_the_gpu(match, clues)


_TAILORS: dict[str, Callable[[Finding, Clues], Finding]] = {
    "dll-missing": _absent_library,
    "wrapper-attribute": _wrapper_attribute,
    "no-kernel-image": builds.for_the_gpu,
    "torch-cpu-build": _cpu_build,
    "driver-too-old": builds.for_the_driver,
    "no-matching-distribution": installs.no_release,
    "requirements-unportable": installs.no_release,
}
