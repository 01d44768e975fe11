"""Two libraries in a traceback whose releases don't go together."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from packaging.requirements import Requirement

from rlsetup.components import names
from rlsetup.environment import needs
from rlsetup.explain import fitting
from rlsetup.explain.clues import Clues
from rlsetup.explain.mechanisms import drift
from rlsetup.explain.model import settled
from rlsetup.model.findings import Finding
from rlsetup.model.plan import TORCH_FAMILY
from rlsetup.model.remedies import Require
from rlsetup.model.versions import parse
from rlsetup.system.language import _

KINDS = (
    *("api-changed", "dependency-too-new", "mujoco-api-changed", "tensordict-mismatch", "numpy-abi", "numpy-alias"),
    *("wrapper-attribute", "gym-step-api", "gym-reset-api", "gym-gymnasium-mixed", "torchrl-gymnasium-version"),
)
"""What a skew can look like."""

_OF_AN_INTERFACE = re.compile(r"(?:Attribute|Type|Import|ModuleNotFound)Error")
_MONTHS_APART = 18


def find(clues: Clues, kind: str | None) -> Finding | None:
    """Between a library that the error passed through and another that it passed through or names."""
    around = clues.around
    # The user's own mistake can be raised anywhere, but seldom takes this form between two libraries.
    if not (kind or (clues.frames.raiser and _OF_AN_INTERFACE.search(clues.error))):
        return None
    inner = clues.frames.libraries[:3]
    packages = [around.package_of(module) for module in inner]
    mentioned = f"{kind} {clues.failing_code} {clues.message}".lower().replace("_", "-")
    involved = {*packages, *(name for name in around.versions if re.search(rf"\b{re.escape(name)}\b", mentioned))}
    skews = (skew for package in packages for skew in _skews(package, involved - {package}, clues))
    found = next(skews, None)
    return found and replace(found, id=kind or found.id)


def _skews(package: str, others: set[str], clues: Clues) -> Iterator[Finding]:
    around = clues.around
    for need in around.declared_by(package):
        name = needs.project(need)
        if name in others and around.meets(line := f"{name}{need.specifier}") is False:
            yield _beyond(
                "dependency-conflict",
                _("{package} needs {requirement}, but {other} is installed."),
                package,
                line,
                clues,
            )
    versions = {name: parse(version) for name, version in around.versions.items()}
    for rule in fitting.applying(around.os, versions, around.program.tasks):
        for line in (*rule.limits, *rule.suits) if package in rule.neighbours(versions) else ():
            if Requirement(line).name in others and around.meets(line) is False:
                words = _("{package} works with {requirement} only, and doesn't declare it. Installed is {other}.")
                yield _beyond("dependency-too-new", words, package, line, clues)
    yield from _withdrawn(package, clues)
    for other in sorted(others) if _OF_AN_INTERFACE.search(clues.error) else ():
        yield from _much_newer(package, other, clues)


def _beyond(id: str, words: str, package: str, limit: str, clues: Clues) -> Finding:
    around, other = clues.around, needs.project(Requirement(limit))
    summary = words.format(package=around.label(package), requirement=limit, other=around.label(other))
    fix = _("Install {requirement}, or a release of {package} that is made for the installed one.")
    # torchrl's own limit on tensordict moves nothing that is compiled against torch.
    is_partner = (package, other) == ("torchrl", "tensordict") and id == "dependency-conflict"
    remedy = Require((limit,)) if is_partner else drift.either(limit, package, around)
    return settled(id, summary, fix.format(requirement=limit, package=package), remedy=remedy)


def _withdrawn(package: str, clues: Clues) -> Iterator[Finding]:
    library, version = names.library(package), clues.around.version(package)
    if library and version in library.yanked:
        summary = _("The makers of {package} have withdrawn that release.").format(package=clues.around.label(package))
        newer = f"{package}>{version}"
        remedy = None if package in TORCH_FAMILY else Require((newer,))
        yield settled(
            "dependency-conflict", summary, _("Install {requirement}.").format(requirement=newer), remedy=remedy
        )


def _much_newer(package: str, other: str, clues: Clues) -> Iterator[Finding]:
    around, caller, callee = clues.around, names.library(package), names.library(other)
    own, others = around.version(package), around.version(other)
    if not (caller and callee and own and others) or not any(
        needs.project(one) == other for one in around.declared_by(package)
    ):
        return
    month = caller.month_of(own)
    if _months(callee.month_of(others)) - _months(month) > _MONTHS_APART:
        limit = f"{other}<{next(series.first for series in callee.series if series.month > month)}"
        words = _("{package} is much older than {other}, which it calls. In its day, that was {requirement}.")
        yield _beyond("dependency-too-new", words, package, limit, clues)


def _months(month: str) -> int:
    return 12 * int(month[:4]) + int(month[5:])
