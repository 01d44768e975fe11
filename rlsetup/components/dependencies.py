"""Requirements that the installed packages declare and don't get. One is a failure only where a probe dies of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from rlsetup.environment.facts import Facts, Unmet
from rlsetup.known_issues.verdicts import failure, warning
from rlsetup.model.findings import Finding
from rlsetup.model.plan import TIED_TO_TORCH
from rlsetup.model.probes import Probe
from rlsetup.model.remedies import Replan, Require
from rlsetup.system.language import _

_JUDGED_IN_THEIR_AREA = (("torchvision", "torch"), ("torchaudio", "torch"), ("torchrl", "tensordict"))


def behind(facts: Facts, probe: Probe) -> list[Unmet]:
    """Those that a failure points to: any that it names on its way, or else the tested package's own."""
    result, subject = facts.results[probe], facts.static.subject(probe)
    possible = [unmet for unmet in facts.unmet if unmet.name not in TIED_TO_TORCH]
    named = [
        unmet
        for unmet in possible
        if result.passed_through(_module(unmet.dependant.name)) and _module(unmet.name) in result.text.lower()
    ]
    return named or [unmet for unmet in possible if unmet.dependant.name == subject]


def as_failure(unmet: Sequence[Unmet], area: str, error: str) -> Finding:
    first, *others = map(_sentence, unmet)
    remedy = cure(unmet)
    return failure("dependency-conflict", area, first, *others, error, fix=_advice(remedy), remedy=remedy)


def cure(unmet: Sequence[Unmet]) -> Require:
    """Where another package holds the dependency back, it is the dependant that has to give way."""
    lines = (
        f"{one.dependant.name}!={one.dependant.version}"
        if one.held_by and one.dependant.name not in TIED_TO_TORCH and one.dependant.release
        else one.name + one.specifier
        for one in unmet
    )
    return Require(tuple(dict.fromkeys(lines)))


def others(facts: Facts, findings: Sequence[Finding]) -> Iterator[Finding]:
    """Warnings of those that no finding accounts for. `fix` meets the stack's; the user's own may be on purpose."""
    moving = {name for finding in findings for name in _moved_by(finding)}
    left = [
        unmet
        for unmet in facts.unmet
        if not moving & {unmet.name, unmet.dependant.name}
        and (unmet.dependant.name, unmet.name) not in _JUDGED_IN_THEIR_AREA
    ]
    ours = [unmet for unmet in left if unmet.dependant.name in facts.stack and unmet.name not in TIED_TO_TORCH]
    if ours:
        yield warning(
            "dependency-conflict", "packages", *map(_sentence, ours), fix=_advice(cure(ours)), remedy=cure(ours)
        )
    if theirs := [unmet for unmet in left if unmet not in ours]:
        fix = _("If you use that package, install what it asks for, or a release of it that fits.")
        yield warning("dependency-conflict", "packages", *map(_sentence, theirs), fix=fix)


def _moved_by(finding: Finding) -> Sequence[str]:
    match finding.remedy:
        case Require(requirements):
            return [canonicalize_name(Requirement(line).name) for line in requirements]
        case Replan(replace):
            return replace
    return ()


def _sentence(unmet: Unmet) -> str:
    if unmet.version is None:
        sentence = _("{package} needs {requirement}, which isn't installed")
    elif unmet.held_by:
        sentence = _("{package} needs {requirement}, but {version} is installed, as {other} needs it")
    else:
        sentence = _("{package} needs {requirement}, but {version} is installed")
    requirement = unmet.name + unmet.specifier
    return sentence.format(package=unmet.dependant, requirement=requirement, version=unmet.version, other=unmet.held_by)


def _advice(remedy: Require) -> str:
    return _("Install {requirement}.").format(requirement=" ".join(remedy.requirements))


def _module(name: str) -> str:
    return name.replace("-", "_")
